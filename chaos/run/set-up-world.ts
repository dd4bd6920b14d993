import { dirname } from 'node:path';
import { inspect } from 'node:util';
import { Client } from '@temporalio/client';
import { z } from 'zod';
import { UsageError } from '../core/errors.js';
import { START_MS, type Host } from '../core/host.js';
import { inTime } from '../core/wait.js';
import { runMigrations } from '../servers/migrations.js';
import { runPrepare } from '../servers/prepare.js';
import type { RunServers } from '../servers/servers.js';
import { startWebServer } from '../servers/web-server.js';
import { clientConverter } from '../suite/foreign-payloads.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { proxiesSchema } from '../suite/suite-schema.js';
import type { Suite, World } from '../suite/suite.js';
import type { Servers } from '../suite/contexts.js';
import { namedHosts } from './destinations.js';
import { ServiceNetwork } from './service-network.js';
import { startBroker } from './start-broker.js';
import { SuiteStores, urlsIn } from './stores/suite-stores.js';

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
  stores = new SuiteStores(host, suite.definition, false),
  services = new ServiceNetwork(started),
): Promise<Servers & World> {
  const { definition, source, file } = suite;
  const { namespace } = started.temporal;
  const client = new Client({
    ...definition.client,
    connection,
    namespace,
    dataConverter: clientConverter(definition),
  });

  const [{ url: brokerUrl, env: brokerEnv }] = await Promise.all([
    startBroker(host, definition),
    stores.start(started, dirname(file)),
  ]);
  const urls = urlsIn(stores.env);
  const env: Record<string, string> = { ...stores.env, ...brokerEnv };
  const webServers = [definition.webServer ?? []].flat();
  if (definition.migrations)
    await runMigrations(stores.migrate, [definition.migrations].flat(), dirname(file));
  const withOwn = (known = env): Record<string, string> => ({
    ...known,
    ...expand(definition.env ?? {}, known),
  });
  host.secrets?.addSettings(withOwn());
  const prepares = [definition.prepare ?? []].flat();
  await services.confine(host, [...prepares, ...webServers.map(({ command }) => command)]);
  const { confinement } = services;
  const own = [...Object.values(urls), brokerUrl].filter(Boolean);
  const open = (named: string[]): Promise<void> =>
    services.open([...named, ...own.map((url) => new URL(url).host)], urlsIn(stores.served));
  const openToServers = (world?: World): Promise<void> =>
    open(namedHosts(definition, [withOwn(), webServers.map((server) => server.env)], world));

  // A seed script often empties its tables first, so an address in `env` is not enough for it.
  if (prepares.length > 0) await open(definition.hosts ?? []);
  for (const command of prepares) await runPrepare(command, dirname(file), withOwn(), own, confinement);
  await stores.seed(dirname(file));
  await stores.prepared();
  for (const [index, server] of webServers.entries()) {
    await openToServers();
    const variables = withOwn({ ...services.variables, ...env, ...stores.served });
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
  const servers = { client, ...urls, brokerUrl, env: withOwn() };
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
