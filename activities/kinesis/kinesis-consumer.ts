import type { Kysely } from 'kysely';
import { requireWholeNumbers } from '../check-options.js';
import type { Inbox } from '../inbox/inbox.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { checkKinesis } from './client.js';
import type { KinesisOptions, Shard } from './client.js';
import { KeptConnection } from './kept-connection.js';
import { ShardStore } from './shard-store.js';
import type { ShardLease } from './shard-store.js';

export interface KinesisConsumerOptions<Tables> extends KinesisOptions, LoopOptions {
  inbox: Pick<Inbox, 'receive'>;
  /** Where its place in each shard is kept. Run `migrateKinesis(db)` first. */
  db: Kysely<Tables>;
  /** The name under which it is kept. Processes with one name share the shards. */
  consumer: string;
  /** How many shards are under way at once. @default 8 */
  concurrency?: number;
  /** How long a shard waits for a process that has died. A call to Kinesis gets half of it. @default 10000 */
  leaseMs?: number;
}

const PAGE_RECORDS = 500;
/** A shard serves five reads a second. */
const READ_GAP_MS = 200;
const LIST_EVERY_MS = 60_000;
const BAD_ITERATOR = ['ExpiredIteratorException', 'InvalidArgumentException'];

/** Feeds a stream to an inbox: each shard in order, and after the shards that it came from. */
export function startKinesisConsumer<Tables>(options: KinesisConsumerOptions<Tables>): Loop {
  const stream = checkKinesis(options);
  const { kinesis, inbox, db, consumer, concurrency = 8, leaseMs = 10_000 } = options;
  const { intervalMs = 1000, onError = console.error } = options;
  requireWholeNumbers({ concurrency, leaseMs, intervalMs });
  if (!consumer) throw new TypeError('consumer: expected a name');
  const store = new ShardStore(db, consumer, stream);
  const connection = new KeptConnection(kinesis);
  const underWay = new Set<Promise<void>>();
  const halfLeaseMs = Math.ceil(leaseMs / 2);
  const inTime = (): AbortSignal => AbortSignal.timeout(halfLeaseMs);
  let [listAt, stopping] = [0, false];

  async function listShards(): Promise<void> {
    const startedAt = performance.now();
    const shards: Shard[] = [];
    let NextToken: string | undefined;
    do {
      const page = await connection.call(
        'listShards',
        NextToken ? { NextToken } : { StreamName: stream },
        inTime(),
      );
      shards.push(...(page.Shards ?? []));
      NextToken = page.NextToken;
    } while (NextToken);
    for (const shard of await store.update(shards, startedAt))
      onError(new Error(`${consumer}: ${shard} left the stream ${stream} before it was read to its end`));
  }

  async function iteratorAt({ shard, checkpoint }: ShardLease): Promise<string> {
    const { ShardIterator } = await connection.call(
      'getShardIterator',
      {
        StreamName: stream,
        ShardId: shard,
        ShardIteratorType: checkpoint ? 'AFTER_SEQUENCE_NUMBER' : 'TRIM_HORIZON',
        StartingSequenceNumber: checkpoint ?? undefined,
      },
      inTime(),
    );
    return ShardIterator!;
  }

  /** Moves `place` on as the inbox takes each record. Resolves to whether more may be waiting. */
  async function readPage(place: ShardLease): Promise<boolean> {
    const lastStart = performance.now() + halfLeaseMs;
    place.iterator ??= await iteratorAt(place);
    const page = await connection.call(
      'getRecords',
      { ShardIterator: place.iterator, Limit: PAGE_RECORDS },
      inTime(),
    );
    const { Records: records = [], NextShardIterator: next, MillisBehindLatest: behindMs = 0 } = page;
    for (const [index, { Data, SequenceNumber }] of records.entries()) {
      if (stopping || (index > 0 && performance.now() > lastStart)) return true;
      await inbox.receive(Data ?? '');
      [place.checkpoint, place.iterator] = [SequenceNumber!, null];
    }
    [place.iterator, place.finished] = [next ?? null, !next];
    return records.length > 0 || behindMs > 0;
  }

  async function takeTurn(place: ShardLease): Promise<void> {
    const more = await readPage(place).catch((cause: Error) => {
      if (BAD_ITERATOR.includes(cause.name)) place.iterator = null;
      onError(
        new Error(`${consumer}: ${place.shard} of ${stream} will be read again: ${cause.message}`, { cause }),
      );
    });
    const restMs = more ? Math.min(READ_GAP_MS, intervalMs) : intervalMs;
    await store.release(place, restMs).catch(onError);
    if (place.finished) listAt = 0;
    setTimeout(() => loop.wake(), place.finished ? 0 : restMs).unref();
  }

  const loop = startLoop(options, async () => {
    if (performance.now() >= listAt) {
      listAt = performance.now() + LIST_EVERY_MS;
      // The shards that are known can be read meanwhile.
      await listShards().catch((cause: Error) => {
        listAt = performance.now() + intervalMs;
        onError(
          new Error(`${consumer}: could not list the shards of ${stream}: ${cause.message}`, { cause }),
        );
      });
    }
    const leased = await store.lease(concurrency - underWay.size, leaseMs);
    const full = underWay.size + leased.length === concurrency;
    for (const place of leased) {
      const turn = takeTurn(place).finally(() => underWay.delete(turn));
      underWay.add(turn);
    }
    // Shards may be due that had no room.
    if (full) await Promise.race(underWay);
    return full;
  });

  return {
    async stop() {
      stopping = true;
      await loop.stop();
      await Promise.all(underWay);
      connection.close();
    },
  };
}
