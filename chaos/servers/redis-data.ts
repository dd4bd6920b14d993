import type { Host } from '../core/host.js';

interface Key {
  db: number;
  name: Buffer;
  dump: Buffer;
  /** Zero if it does not expire. */
  ttlMs: number;
}

/** All that a server holds, by database and name. */
export type RedisData = Map<string, Key>;

export interface RedisKeeper {
  read(): Promise<RedisData>;
  /** Touches only the keys that differ, as a client may be blocked on one of the others. */
  write(data: RedisData): Promise<void>;
}

export async function keepRedis(host: Pick<Host, 'onClose'>, url: string): Promise<RedisKeeper> {
  const { createClient, RESP_TYPES } = await import('@redis/client');
  const client = createClient({ url, socket: { reconnectStrategy: false } }).on('error', () => {});
  await client.connect();
  host.onClose(() => client.destroy());
  const send = <T>(...words: (string | Buffer)[]): Promise<T> =>
    client.sendCommand<T>(words, { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } });

  async function read(): Promise<RedisData> {
    const data: RedisData = new Map();
    for (const [, db] of (await client.info('keyspace')).matchAll(/^db(\d+):/gm)) {
      await send('SELECT', db!);
      const reading = (await send<Buffer[]>('KEYS', '*')).map(async (name) => {
        const [dump, ttlMs] = await Promise.all([
          send<Buffer | null>('DUMP', name),
          send<number>('PTTL', name),
        ]);
        // It may have expired meanwhile.
        if (dump && (ttlMs > 0 || ttlMs === -1))
          data.set(`${db} ${name.toString('latin1')}`, {
            db: Number(db),
            name,
            dump,
            ttlMs: Math.max(0, ttlMs),
          });
      });
      await Promise.all(reading);
    }
    return data;
  }

  async function write(data: RedisData): Promise<void> {
    const now = await read();
    const sent: Promise<unknown>[] = [];
    const sendTo = (db: number, ...words: (string | Buffer)[]): unknown =>
      sent.push(send('SELECT', String(db)), send(...words));
    for (const [id, { db, name }] of now) if (!data.has(id)) sendTo(db, 'DEL', name);
    for (const [id, { db, name, dump, ttlMs }] of data) {
      const key = now.get(id);
      if (key?.ttlMs !== ttlMs || !key.dump.equals(dump))
        sendTo(db, 'RESTORE', name, String(ttlMs), dump, 'REPLACE');
    }
    await Promise.all(sent);
  }

  return { read, write };
}
