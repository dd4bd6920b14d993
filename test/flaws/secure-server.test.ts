import { writeFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../dist/chaos/network/listen.js';
import { startTemporal } from '../../dist/chaos/servers/temporal.js';
import { commandIn, fixture } from '../support/cli.ts';
import { certificate } from '../support/listen.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const KEY = 'key-4f9a1c77e2b0';

/** Stands in front of Temporal, and lets in only what comes over TLS with the key. */
function gateway(address, pair) {
  const upstream = connect(`http://${address}`).on('error', () => {});
  const server = createSecureServer(pair).on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (headers.authorization !== `Bearer ${KEY}`)
      return stream.respond(
        { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'no key' },
        { endStream: true },
      );
    const request = stream.pipe(upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => {}));
    let trailers = {};
    stream.on('close', () => request.close(8)).on('wantTrailers', () => stream.sendTrailers(trailers));
    request.on('trailers', (given) => (trailers = given));
    request.on('response', (given) => {
      if (stream.closed) return;
      stream.respond(given, 'grpc-status' in given ? { endStream: true } : { waitForTrailers: true });
      if (!stream.writableEnded) request.pipe(stream);
    });
  });
  onTestFinished(() => (upstream.destroy(), void server.close()));
  return listen(server);
}

test('a named server is reached with TLS and an API key, also by a worker that can be cut off', async () => {
  const { address, namespace } = await startTemporal(host);
  const pair = certificate();
  const ca = join(host.logFolder, 'ca.pem');
  writeFileSync(ca, pair.cert);
  const { port } = await gateway(address, pair);
  const { run } = commandIn(host.logFolder);
  const args = ['run', fixture('bad-days.ts'), '--grep', 'worker-kill.after', '--namespace', namespace];
  args.push('--temporal', `127.0.0.1:${port}`, '--tls-ca', ca, '--tls-server-name', 'localhost');

  const refused = await run(args);
  expect([refused.exitCode, refused.stderr]).toEqual([3, expect.stringContaining('no key')]);
  const { exitCode, report } = await run(args, { env: { SAGA_CHAOS_API_KEY: KEY } });
  expect([exitCode, report.trials.length]).toEqual([0, 2]);
});
