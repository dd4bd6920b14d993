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

/** Has such a client reach the suite's database through this process, where its bytes can be read. */
export async function relayNativeClients(setup: WorkerSetup, sockets: Sockets): Promise<void> {
  const { databaseUrl } = setup.context;
  if (!databaseUrl || !hasNativeClient(setup.suiteFile)) return;
  const database = addressOf(new URL(databaseUrl));
  const relay = await listen(
    createServer({ noDelay: true }, (client) =>
      pipeline(client, connect({ ...database, noDelay: true }), client, () => {}),
    ),
  );
  sockets.leaveDirect(relay);
  setup.context.databaseUrl = Object.assign(new URL(databaseUrl), {
    hostname: relay.host,
    port: relay.port,
  }).href;
  for (const [name, value] of Object.entries(setup.env))
    setup.env[name] = value.replace(databaseUrl, () => setup.context.databaseUrl);
}
