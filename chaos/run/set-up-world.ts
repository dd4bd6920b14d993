import { dirname } from 'node:path';
import { Client } from '@temporalio/client';
import { z } from 'zod';
import { UsageError } from '../core/errors.js';
import { START_MS, type Host } from '../core/host.js';
import { inTime } from '../core/wait.js';
import { startRabbitmq } from '../servers/rabbitmq.js';
import { startRedis } from '../servers/redis.js';
import type { RunServers } from '../servers/servers.js';
import { startWebServer } from '../servers/web-server.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { proxiesSchema } from '../suite/suite-schema.js';
import type { Servers, World } from '../suite/suite.js';

/** The suite's database, broker and cache, its web servers in turn, and then its own `setup`. */
export async function setUpWorld(
  host: Host,
  started: RunServers,
  connection: Client['connection'],
  suite: LoadedSuite,
): Promise<Servers & World> {
  const { definition, source, file } = suite;
  const { namespace } = started.temporal;
  const client = new Client({
    ...definition.client,
    connection,
    namespace,
    dataConverter: definition.worker?.dataConverter,
  });

  const [databaseUrl, brokerUrl, redisUrl] = await Promise.all([
    definition.postgres ? started.createDatabase() : '',
    definition.rabbitmq ? startRabbitmq(host) : '',
    definition.redis ? startRedis(host) : '',
  ]);
  const urls = { DATABASE_URL: databaseUrl, AMQP_URL: brokerUrl, REDIS_URL: redisUrl };
  const env = Object.fromEntries(Object.entries(urls).filter(([, url]) => url));
  for (const [index, server] of [definition.webServer ?? []].flat().entries()) {
    const origin = await startWebServer(host, server, `webServer-${index + 1}`, dirname(file), env);
    if (server.urlVariable) env[server.urlVariable] = origin;
  }

  const servers = { client, databaseUrl, brokerUrl, redisUrl, env };
  try {
    const world = await inTime(START_MS, 'it', definition.setup?.(servers));
    host.onClose(() => world?.close?.());
    const { data: proxies, error } = proxiesSchema.safeParse({ ...definition.proxies, ...world?.proxies });
    if (error) throw new Error(z.prettifyError(error));
    return { ...servers, ...world, proxies };
  } catch (cause) {
    throw new UsageError(`${source}: setup failed`, { cause });
  }
}
