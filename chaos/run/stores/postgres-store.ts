import { openPostgresFeed } from '../../protocols/postgres/postgres-feed.js';
import { savePostgres } from '../../servers/postgres-data.js';
import { refuseServerWide, runScript } from '../../servers/postgres-script.js';
import type { RunServers } from '../../servers/servers.js';
import { watchStore, type Store, type StoreContext } from './store.js';

/** `template` is the URL of a database to start from. */
export async function startPostgresStore(
  context: StoreContext,
  servers: Pick<RunServers, 'createDatabase' | 'sharesPostgres'>,
  template?: string,
): Promise<Store> {
  const url = await servers.createDatabase(context.host, template);
  const store: Store = {
    env: { DATABASE_URL: url },
    async migrate(sql) {
      if (servers.sharesPostgres) await refuseServerWide(sql);
      await runScript(url, sql);
    },
    async prepared(mayBeCopied) {
      // Postgres copies only a database that nobody is connected to. If a user's server refuses, trials take turns.
      const kept = mayBeCopied && (await servers.createDatabase(context.host, url).catch(() => undefined));
      store.served = {
        DATABASE_URL: await watchStore(context, 'postgres', url, (options) => openPostgresFeed(url, options)),
      };
      if (kept && context.watch?.feeds.has('postgres'))
        store.copy = (own) => startPostgresStore(own, servers, kept);
    },
    save: async () => (context.watch?.feeds.has('postgres') ? savePostgres(context.host, url) : undefined),
  };
  return store;
}
