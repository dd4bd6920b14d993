import { openRedisFeed } from '../../protocols/redis-feed/redis-feed.js';
import { keepRedis, type RedisData } from '../../servers/redis-data.js';
import { startRedis } from '../../servers/redis.js';
import { watchStore, type Store, type StoreContext } from './store.js';

export async function startRedisStore(context: StoreContext, initial?: RedisData): Promise<Store> {
  const { host } = context;
  const url = await startRedis(host);
  // Its feed has to see every write from the first.
  const served = await watchStore(context, 'redis', url, async (options) =>
    openRedisFeed(url, await startRedis(host, 'Redis-shadow'), options),
  );
  const keeper = await keepRedis(host, url);
  if (initial) await keeper.write(initial);
  const store: Store = {
    env: { REDIS_URL: url },
    served: { REDIS_URL: served },
    async prepared(mayBeCopied) {
      const data = mayBeCopied && (await keeper.read());
      if (data) store.copy = (own) => startRedisStore(own, data);
    },
    async save() {
      const data = await keeper.read();
      return () => keeper.write(data);
    },
  };
  return store;
}
