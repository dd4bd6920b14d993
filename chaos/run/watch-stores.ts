import type { Host } from '../core/host.js';
import { activitiesIn } from '../core/steps.js';
import { addressOf, isLoopback } from '../network/address.js';
import type { ChangeFeed } from '../protocols/change-feed.js';
import { openPostgresFeed } from '../protocols/postgres/postgres-feed.js';
import { openRedisFeed } from '../protocols/redis-feed/redis-feed.js';
import { startRedis } from '../servers/redis.js';
import { startSessionRelay } from '../servers/session-relay.js';
import type { Suite } from '../suite/suite.js';
import { StoreWatch } from '../trial/stores/store-watch.js';

export function storeWatchFor(suite: Suite): StoreWatch | undefined {
  const inLedger = new Set(suite.effects ? [...activitiesIn(suite.steps), ...(suite.reads ?? [])] : []);
  return suite.postgres || suite.redis ? new StoreWatch((activity) => !inLedger.has(activity)) : undefined;
}

/** Starts to read a store's changes, if its server allows that. Returns the URL that the web servers are to use. */
export async function watchStore(
  host: Host,
  watch: StoreWatch,
  store: ChangeFeed['store'],
  url: string,
  hasWebServers: boolean,
): Promise<string> {
  let closed = false;
  const options = { listener: watch.listener(store), fail: (error: unknown) => closed || host.fail(error) };
  const feed = await (store === 'postgres'
    ? openPostgresFeed(url, options)
    : openRedisFeed(url, await startRedis(host, 'Redis-shadow'), options));
  if (!feed) return url;
  host.onClose(() => ((closed = true), feed.close()));
  watch.feeds.set(store, feed);
  // Another host's certificate would not fit the relay's address.
  if (!hasWebServers || !isLoopback(addressOf(new URL(url)).host)) return url;
  const relay = await startSessionRelay(host, store, url, () => feed.catchUp());
  watch.servers.set(store, relay);
  return relay.url;
}
