import type { Message } from './message.js';

export interface CacheOptions {
  /** Such as `redis://127.0.0.1:6379`. */
  url: string;
  /** @default 1 hour */
  ttlMs?: number;
}

export interface SeenCache {
  has(message: Message): Promise<boolean>;
  add(message: Message): void;
  close(): void;
}

/** Past this, asking Postgres is the quicker way. */
const DEADLINE_MS = 100;

/** Remembers what Postgres has committed. It can only spare a question, so a miss or an error is harmless. */
export async function seenCache(
  { url, ttlMs = 3_600_000 }: CacheOptions,
  onError: (error: unknown) => void,
): Promise<SeenCache> {
  const { createClient } = await import('@redis/client');
  const client = createClient({ url, disableOfflineQueue: true, commandsQueueMaxLength: 10_000 });
  // It reconnects by itself, and reports each failure as an event.
  client
    .on('error', onError)
    .connect()
    .catch(() => {});
  const keyOf = ({ consumer, source, id, sequence, stamps }: Message): string =>
    `saga-chaos:inbox:${JSON.stringify([consumer, source, id, sequence, stamps?.own])}`;

  return {
    has: (message) =>
      new Promise((resolve) => {
        // The client's own time-out does not cover a command that has been written.
        const timer = setTimeout(resolve, DEADLINE_MS, false);
        const asking = client.exists(keyOf(message)).then(Boolean, () => false);
        void asking.then(resolve).finally(() => clearTimeout(timer));
      }),
    add(message) {
      client.set(keyOf(message), '', { expiration: { type: 'PX', value: ttlMs } }).catch(() => {});
    },
    close: () => client.destroy(),
  };
}
