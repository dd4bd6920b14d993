import type { Host } from '../../core/host.js';
import type { PutBack } from '../../core/put-back.js';
import { addressOf, isLoopback } from '../../network/address.js';
import type { ChangeFeed, FeedOptions } from '../../protocols/change-feed.js';
import { startSessionRelay } from '../../servers/session-relay.js';
import type { StoreWatch } from '../../trial/stores/store-watch.js';

export interface StoreContext {
  host: Host;
  /** Absent where no trial will run. */
  watch?: StoreWatch;
  hasWebServers?: boolean;
}

/** One of a suite's stores, up and running. */
export interface Store {
  /** The variables that lead to it. */
  env: Record<string, string>;
  /** Those that the web servers get in their place. */
  served?: Record<string, string>;
  /** Runs the text of an SQL file. */
  migrate?(this: void, sql: string): Promise<void>;
  /**
   * Hears that the migrations and the `prepare` commands have run, and that nothing is connected yet. Until then, a
   * migration tool may want an empty database, or make it anew.
   */
  prepared(mayBeCopied: boolean): Promise<void> | void;
  /** Gives nothing if its server does not allow its data to be put back. */
  save(): Promise<PutBack | undefined> | PutBack;
  /** Starts another store, with the data that this one had once it was prepared. */
  copy?(context: StoreContext): Promise<Store>;
}

/** Starts to read a store's changes, if its server allows that. Returns the URL that the web servers are to use. */
export async function watchStore(
  { host, watch, hasWebServers }: StoreContext,
  store: ChangeFeed['store'],
  url: string,
  open: (options: FeedOptions) => Promise<ChangeFeed | undefined>,
): Promise<string> {
  if (!watch) return url;
  let closed = false;
  const feed = await open({ listener: watch.listener(store), fail: (error) => closed || host.fail(error) });
  if (!feed) return url;
  host.onClose(() => ((closed = true), feed.close()));
  watch.feeds.set(store, feed);
  // Another host's certificate would not fit the relay's address.
  if (!hasWebServers || !isLoopback(addressOf(new URL(url)).host)) return url;
  const relay = await startSessionRelay(host, store, url, () => feed.catchUp());
  watch.servers.set(store, relay);
  return relay.url;
}
