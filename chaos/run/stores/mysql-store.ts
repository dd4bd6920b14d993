import { openMysqlFeed } from '../../protocols/mysql/mysql-feed.js';
import { saveMysql } from '../../servers/mysql-data.js';
import { cloneMysql, executeOnMysql, startMysql, type MysqlClone } from '../../servers/mysql.js';
import { watchStore, type Store, type StoreContext } from './store.js';

/** `isMain`: the suite has no Postgres, so this is the database of `DATABASE_URL`. */
export async function startMysqlStore(
  context: StoreContext,
  isMain: boolean,
  from?: MysqlClone,
): Promise<Store> {
  const url = await startMysql(context.host, from);
  const variables = (value: string): Store['env'] => ({
    MYSQL_URL: value,
    ...(isMain && { DATABASE_URL: value }),
  });
  // `flush privileges` empties the server's cache of passwords, and a login fills it again.
  const logIn = (): Promise<void> => executeOnMysql(url, '');
  const store: Store = {
    env: variables(url),
    migrate: (sql) => executeOnMysql(url, sql).then(logIn),
    async prepared(mayBeCopied) {
      await logIn();
      const clone = mayBeCopied && (await cloneMysql(context.host, url));
      if (clone) store.copy = (own) => startMysqlStore(own, isMain, clone);
      store.served = variables(
        await watchStore(context, 'mysql', url, (options) => openMysqlFeed(url, options)),
      );
    },
    save: () => saveMysql(context.host, url),
  };
  return store;
}
