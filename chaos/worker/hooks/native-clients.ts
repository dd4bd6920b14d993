import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { addressOf } from '../../network/address.js';
import { listen } from '../../network/listen.js';
import type { WorkerSetup } from '../rpc.js';
import type { Sockets } from './sockets.js';

/** These open their connections in native code, unless Prisma is given a JavaScript driver. */
function hasNativeClient(suiteFile: string): boolean {
  const has = (name: string): boolean =>
    createRequire(suiteFile)
      .resolve.paths(name)!
      .some((folder) => existsSync(join(folder, name)));
  return has('pg-native') || (has('@prisma/client') && !has('@prisma/adapter-pg'));
}

/** Has such a client reach the suite's databases through this process, where its bytes can be read. */
export async function relayNativeClients(
  { context, env, suiteFile }: WorkerSetup,
  sockets: Sockets,
): Promise<void> {
  const urls = [...new Set([context.databaseUrl, context.mysqlUrl ?? ''])].filter(Boolean);
  for (const url of urls.length > 0 && hasNativeClient(suiteFile) ? urls : []) {
    const database = addressOf(new URL(url));
    const relay = await listen(
      createServer({ noDelay: true }, (client) =>
        pipeline(client, connect({ ...database, noDelay: true }), client, () => {}),
      ),
    );
    sockets.leaveDirect(relay);
    const relayed = Object.assign(new URL(url), { hostname: relay.host, port: relay.port }).href;
    for (const key of ['databaseUrl', 'mysqlUrl'] as const) if (context[key] === url) context[key] = relayed;
    for (const [name, value] of Object.entries(env)) env[name] = value.replace(url, () => relayed);
  }
}
