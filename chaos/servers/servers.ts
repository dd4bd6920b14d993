import type { Host } from '../core/host.js';
import { Network, type NetworkOptions } from '../network/network.js';
import { ToxiproxyApi } from '../network/toxiproxy-api.js';
import type { Confinement } from '../sandbox/sandbox.js';
import { confine } from './confine.js';
import { createScratchDatabase, startPostgres } from './postgres.js';
import { securityOf, type SecurityOptions } from './temporal-security.js';
import { probeTemporal, startTemporal, type TemporalServer } from './temporal.js';
import { startToxiproxy } from './toxiproxy.js';

/** Running servers that the user names. Each one that is not named is started for the run. */
export interface ServerOptions extends NetworkOptions, SecurityOptions {
  temporal?: string;
  namespace?: string;
  postgres?: string;
  toxiproxy?: string;
  /** The user lets the suite's commands reach any address. */
  unconfined?: boolean;
}

export interface RunServers {
  temporal: TemporalServer;
  network: Network;
  /** A new database, which is empty unless it is given the URL of one to copy. */
  createDatabase(host: Host, template?: string): Promise<string>;
  /** That database is on a server of the user's. */
  sharesPostgres: boolean;
  /** What it takes to give a command a network of its own, unless the user has done without. */
  confine(host: Host, command: string): Promise<Confinement | undefined>;
}

async function reach<T>(flag: string, attempt: Promise<T>): Promise<T> {
  return attempt.catch((cause: unknown) => {
    throw new Error(`Could not use the server that ${flag} names`, { cause });
  });
}

export async function startServers(
  host: Host,
  options: ServerOptions,
  needsPostgres: boolean,
  folder?: string,
): Promise<RunServers> {
  async function temporal(): Promise<TemporalServer> {
    if (!options.temporal) return startTemporal(host, folder);
    const { temporal: address, namespace = 'default', apiKey } = options;
    if (apiKey) host.secrets?.add(apiKey);
    const server = { address, namespace, security: securityOf(address, namespace, options) };
    await reach('--temporal', probeTemporal(server));
    return server;
  }

  async function network(): Promise<Network> {
    const api = new ToxiproxyApi(options.toxiproxy ?? (await startToxiproxy(host)));
    if (options.toxiproxy) await reach('--toxiproxy', api.version());
    const network = new Network(api, options);
    host.onClose(() => network.close());
    return network;
  }

  const started = await Promise.all([
    temporal(),
    network(),
    needsPostgres && (options.postgres ?? startPostgres(host)),
  ]);

  function createDatabase(owner: Host, template?: string): Promise<string> {
    const creating = createScratchDatabase(owner, started[2] as string, template);
    return options.postgres ? reach('--postgres', creating) : creating;
  }

  return {
    temporal: started[0],
    network: started[1],
    createDatabase,
    sharesPostgres: Boolean(options.postgres),
    confine: options.unconfined ? () => Promise.resolve(undefined) : confine,
  };
}
