import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';

export function certificate() {
  const args =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE -keyout -';
  const pem = execFileSync('openssl', args.split(' '), { stdio: 'pipe', encoding: 'utf8' });
  return { key: pem, cert: pem.slice(pem.indexOf('-----BEGIN CERTIFICATE')) };
}

/** A server on a free loopback port. Its certificate is for `localhost` alone, so a changed URL would fail. */
export async function listen({ secure }, handle) {
  const pair = secure && certificate();
  const server = pair ? https.createServer(pair, handle) : http.createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    server,
    port,
    ca: pair?.cert,
    url: pair ? `https://localhost:${port}` : `http://127.0.0.1:${port}`,
  };
}
