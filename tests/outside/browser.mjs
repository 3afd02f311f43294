// Goes to the address, as a browser would, and fills in oidc-provider's forms for signing in and consenting.
const cookies = new Map();
let [address, body] = [process.argv[2], undefined];
for (let step = 0; step < 12; step++) {
  const headers = { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") };
  const page = await fetch(address, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
  for (const cookie of page.headers.getSetCookie()) cookies.set(...cookie.split(";")[0].split("="));
  const prompt = (await page.text()).match(/name="prompt" value="(\w+)"/)?.[1];
  if (!prompt && !page.headers.has("location")) break;
  body = prompt && new URLSearchParams({ prompt, login: "ada", password: "any" });
  address = new URL(page.headers.get("location") ?? address, address);
}
