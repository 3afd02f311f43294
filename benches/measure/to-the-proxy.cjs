// Node's fetch takes no proxy from the environment, so each of its TLS connections is led to the benchmark's.
const tls = require("node:tls");
const { hostname: host, port } = new URL(process.env.HTTPS_PROXY);
const connect = tls.connect;
tls.connect = (options) => connect({ ...options, host, port });
