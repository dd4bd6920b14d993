import { once } from 'node:events';
import { connect } from 'node:net';
import { resolve } from 'node:path';
import { Agent, request } from 'undici';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { succeeds } from '../core/wait.js';
import type { WebServer } from '../core/web-server.js';
import { addressOf } from '../network/address.js';
import type { Confinement } from '../sandbox/sandbox.js';
import { shellCommand } from './confine.js';
import { startServer } from './server.js';

/** A test server's certificate is often its own, and only its readiness is asked. */
const trusting = new Agent({ connect: { rejectUnauthorized: false }, pipelining: 0 });

async function probe(url: string | undefined, port: number): Promise<void> {
  if (!url) {
    const socket = connect(port, '127.0.0.1');
    return void (await once(socket, 'connect').finally(() => socket.destroy()));
  }
  const { statusCode, body } = await request(url, {
    dispatcher: trusting,
    signal: AbortSignal.timeout(5000),
  });
  await body.dump();
  if (statusCode >= 500) throw new Error(`${url} answered ${statusCode}`);
}

/** Starts one of the suite's services, and returns its origin. */
export async function startWebServer(
  host: Host,
  server: WebServer,
  name: string,
  folder: string,
  env: Record<string, string>,
  confinement?: Confinement,
): Promise<string> {
  const url = server.url === undefined ? undefined : new URL(server.url);
  const fixedPort = url ? addressOf(url).port : server.port;
  const origin = (port: number): string => url?.origin ?? `http://127.0.0.1:${port}`;

  if (fixedPort && (await succeeds(probe(server.url, fixedPort)))) {
    if (server.reuseExistingServer) return origin(fixedPort);
    throw new UsageError(
      `${name}: something already answers at ${origin(fixedPort)}. Stop it, or set reuseExistingServer.`,
    );
  }
  const port = await startServer(host, {
    name,
    port: fixedPort,
    startMs: server.timeout ?? 60_000,
    launch: (port) => ({
      ...shellCommand(
        server.command,
        { ...process.env, ...env, PORT: String(port), ...server.env },
        confinement,
        port,
      ),
      cwd: resolve(folder, server.cwd ?? '.'),
    }),
    probe: (port) => probe(server.url, port),
  }).catch((cause: unknown) => {
    throw new UsageError(`\`${server.command}\` failed`, { cause });
  });
  return origin(port);
}
