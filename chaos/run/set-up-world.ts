import { dirname } from 'node:path';
import { inspect } from 'node:util';
import { Client } from '@temporalio/client';
import { z } from 'zod';
import { UsageError } from '../core/errors.js';
import { START_MS, type Host } from '../core/host.js';
import { inTime } from '../core/wait.js';
import { runMigrations } from '../servers/migrations.js';
import { runPrepare } from '../servers/prepare.js';
import { startRedis } from '../servers/redis.js';
import type { RunServers } from '../servers/servers.js';
import { startWebServer } from '../servers/web-server.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { proxiesSchema } from '../suite/suite-schema.js';
import type { Servers, Suite, World } from '../suite/suite.js';
import type { StoreWatch } from '../trial/stores/store-watch.js';
import { namedHosts } from './destinations.js';
import { ServiceNetwork } from './service-network.js';
import { startBroker } from './start-broker.js';
import { watchStore } from './watch-stores.js';

/** `${NAME}` is that variable's value, and `${NAME.port}` a part of that URL: `hostname`, `port`, `username`, `password` or `database`. */
export function expand(own: Record<string, string>, known: Record<string, string>): Record<string, string> {
  function valueOf(whole: string, name: string, part?: string): string {
    if (!part || !known[name]) return known[name] ?? whole;
    const url = new URL(known[name].includes('://') ? known[name] : `tcp://${known[name]}`);
    return part === 'database' ? url.pathname.slice(1) : decodeURIComponent(url[part as 'port']);
  }
  const pattern = /\$\{(\w+)(?:\.(hostname|port|username|password|database))?\}/g;
  return Object.fromEntries(
    Object.entries(own).map(([name, value]) => [name, value.replace(pattern, valueOf)]),
  );
}

/** The suite's database, broker and cache, its web servers in turn, and then its own `setup`. */
export async function setUpWorld(
  host: Host,
  started: RunServers,
  connection: Client['connection'],
  suite: Pick<LoadedSuite, 'source' | 'file'> & { definition: Partial<Suite> },
  stores?: StoreWatch,
  services = new ServiceNetwork(started),
): Promise<Servers & World> {
  const { definition, source, file } = suite;
  const { namespace } = started.temporal;
  const client = new Client({
    ...definition.client,
    connection,
    namespace,
    dataConverter: definition.worker?.dataConverter,
  });

  const [databaseUrl, { url: brokerUrl, env: brokerEnv }, redisUrl] = await Promise.all([
    definition.postgres ? started.createDatabase() : '',
    startBroker(host, definition),
    definition.redis ? startRedis(host) : '',
  ]);
  const urls = { DATABASE_URL: databaseUrl, ...brokerEnv, REDIS_URL: redisUrl };
  const env = Object.fromEntries(Object.entries(urls).filter(([, url]) => url));
  const webServers = [definition.webServer ?? []].flat();
  const served: Record<string, string> = {};
  if (stores && redisUrl)
    served.REDIS_URL = await watchStore(host, stores, 'redis', redisUrl, webServers.length > 0);
  if (definition.migrations) await runMigrations(databaseUrl, [definition.migrations].flat(), dirname(file));
  const withOwn = (known = env): Record<string, string> => ({
    ...known,
    ...expand(definition.env ?? {}, known),
  });
  host.secrets?.addSettings(withOwn());
  const prepares = [definition.prepare ?? []].flat();
  await services.confine(host, [...prepares, ...webServers.map(({ command }) => command)]);
  const { confinement } = services;
  const own = [databaseUrl, brokerUrl, redisUrl].filter(Boolean);
  const open = (named: string[]): Promise<void> =>
    services.open([...named, ...own.map((url) => new URL(url).host)], {
      databaseUrl: served.DATABASE_URL ?? databaseUrl,
      redisUrl: served.REDIS_URL ?? redisUrl,
    });
  const openToServers = (world?: World): Promise<void> =>
    open(namedHosts(definition, [withOwn(), webServers.map((server) => server.env)], world));

  // A seed script often empties its tables first, so an address in `env` is not enough for it.
  if (prepares.length > 0) await open(definition.hosts ?? []);
  for (const command of prepares) await runPrepare(command, dirname(file), withOwn(), own, confinement);
  if (definition.seeds) await runMigrations(databaseUrl, [definition.seeds].flat(), dirname(file), 'seeds');
  // Only now, as a migration tool may want an empty database, or make it anew.
  if (stores && databaseUrl)
    served.DATABASE_URL = await watchStore(host, stores, 'postgres', databaseUrl, webServers.length > 0);
  for (const [index, server] of webServers.entries()) {
    await openToServers();
    const variables = withOwn({ ...env, ...served });
    const origin = await startWebServer(
      host,
      server,
      `webServer-${index + 1}`,
      dirname(file),
      variables,
      confinement,
    );
    if (server.urlVariable) env[server.urlVariable] = origin;
  }

  if (webServers.length > 1) await openToServers();
  const servers = { client, databaseUrl, brokerUrl, redisUrl, env: withOwn() };
  try {
    const world = await services.during(inTime(START_MS, 'it', definition.setup?.(servers)));
    host.onClose(() => world?.close?.());
    const config = inspect(world?.config, { depth: null, maxArrayLength: null, maxStringLength: null });
    host.secrets?.addSettings({ ...process.env, config });
    const { data: proxies, error } = proxiesSchema.safeParse({ ...definition.proxies, ...world?.proxies });
    if (error) throw new Error(z.prettifyError(error));
    if (webServers.length > 0) await openToServers({ proxies });
    return { ...servers, ...world, proxies };
  } catch (cause) {
    throw new UsageError(`${source}: setup failed`, { cause });
  }
}
