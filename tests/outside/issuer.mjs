// oidc-provider on loopback, with one protected MCP endpoint beside it. It prints its origin.
import http from "node:http";
import { createRequire } from "node:module";

const { default: Provider } = await import(createRequire(process.argv[2] + "/").resolve("oidc-provider"));
const server = http.createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const origin = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(origin, {
  clients: [{ client_id: "app", client_secret: "theClientsOwnSecret1", grant_types: ["client_credentials"], redirect_uris: [], response_types: [] }],
  rotateRefreshToken: true,
  ttl: { AccessToken: 2 },
  features: {
    clientCredentials: { enabled: true },
    registration: { enabled: true },
    resourceIndicators: { useGrantedResource: () => true, getResourceServerInfo: () => ({ scope: "days" }) },
  },
});

async function serveMcp(request, response) {
  const answer = (status, body, headers) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  const token = request.headers.authorization?.replace("Bearer ", "") ?? "none";
  const holder = (await provider.AccessToken.find(token)) ?? (await provider.ClientCredentials.find(token));
  if (!holder) return answer(401, {}, { "www-authenticate": `Bearer resource_metadata="${origin}/about"` });
  const who = holder.accountId ?? holder.clientId;
  if (request.method === "GET") return answer(200, { who });
  const { id, method } = JSON.parse(Buffer.concat(await request.toArray()));
  const result = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} } },
    "tools/list": { tools: [{ name: "who", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
    "tools/call": { content: [{ type: "text", text: who }] },
  }[method];
  answer(result ? 200 : 202, { jsonrpc: "2.0", id, result });
}

server.on("request", (request, response) => {
  if (request.url === "/mcp") return serveMcp(request, response);
  if (request.url !== "/about") return provider.callback()(request, response);
  response.end(JSON.stringify({ resource: `${origin}/mcp`, authorization_servers: [origin], scopes_supported: ["days"] }));
});
console.log(`listening at ${origin}`);
