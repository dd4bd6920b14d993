import type { Client } from '@temporalio/client';

export interface Servers {
  /** A client of the run's Temporal server and namespace. */
  client: Client;
  /** An empty database of this suite's own. Set if the suite says `postgres: true`, or else `mysql: true`. */
  databaseUrl: string;
  /** Likewise, for `mysql: true`. */
  mysqlUrl?: string;
  /** An empty broker of this suite's own, if it asks for one. Kafka's is `kafka://host:port`. */
  brokerUrl: string;
  /** Likewise, for `redis: true`. */
  redisUrl: string;
  /** The environment variables that the worker gets on top of yours, such as each `urlVariable`. */
  env: Record<string, string>;
}

export type StoreUrls = Pick<Servers, 'databaseUrl' | 'mysqlUrl' | 'redisUrl'>;

interface Context<Config> extends StoreUrls {
  config: Config;
}

export interface ActivityContext<Config> extends Context<Config> {
  temporal: { address: string; namespace: string };
  /** For activities that publish events themselves. Set if the suite has an `eventPath`. */
  eventsUrl: string;
  /** The experiment that is running, if one is. Its sagas may share breakers, as a search's must not. */
  experiment?: string;
}

export interface EventContext<Config> extends Context<Config> {
  /** The broker or, for a relay with no broker, the consumer. It leads through the interceptor. */
  url: string;
}
