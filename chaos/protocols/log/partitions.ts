import { deferred, within, type Deferred } from '../../core/wait.js';
import type { Answer, DeliveryHandler } from '../delivery.js';
import type { LogMessage } from './publish-together.js';

/** Where a record lies: a Kafka partition and an offset, or a Kinesis shard and a sequence number. */
export interface LogPlace {
  partition: string;
  position: bigint;
}

export interface LogRecord extends LogMessage {
  position: bigint;
  /** Adds a copy to the log, as a producer's retry does. */
  append(body: Buffer): Promise<LogPlace>;
}

/** One delivery of a record. It is `held` until its handler has forwarded it, or has ended without doing so. */
interface Turn {
  state: 'held' | 'lost' | 'ready' | 'given';
  body: Buffer;
  decided: Promise<void>;
  answer: Deferred<Answer | undefined>;
}

interface Partition {
  /** The consumer has acknowledged every record up to this one. */
  acknowledged: bigint;
  turns: Map<bigint, Turn>;
  watchers: Set<{ position: bigint; resolve: () => void }>;
}

/** A read waits this long for a held record. It then goes back without it, so that other partitions move on. */
const HOLD_MS = 50;

/**
 * Turns a consumer's reads of a log into deliveries of single records. It does only what a log can do: a record
 * that is held keeps back those behind it, one that is lost fails the read, and a second copy is a new record.
 */
export class Partitions {
  private readonly partitions = new Map<string, Partition>();
  private readonly appending = new Set<Promise<unknown>>();

  /** Resolves to the bodies of the first few records, which the consumer gets now. Nothing: its read fails. */
  async read(name: string, records: LogRecord[], deliver: DeliveryHandler): Promise<Buffer[] | undefined> {
    // A copy has to be known for one before it is read.
    await Promise.allSettled(this.appending);
    const { turns } = this.partition(name);
    const ready: Turn[] = [];
    for (const record of records) {
      let turn = turns.get(record.position);
      if (turn?.state === 'given') turn.answer.resolve(undefined);
      if (!turn || turn.state === 'given') turns.set(record.position, (turn = this.begin(record, deliver)));
      if (turn.state === 'held') await within(HOLD_MS, turn.decided);
      if (turn.state === 'lost' && ready.length === 0) return void turns.delete(record.position);
      if (turn.state !== 'ready') break;
      ready.push(turn);
    }
    for (const turn of ready) turn.state = 'given';
    // A record that is read again after its acknowledgement gets no second one.
    this.acknowledge({ partition: name, position: -1n });
    return ready.map(({ body }) => body);
  }

  /** The consumer is done with the partition up to this record, and with that one. */
  acknowledge(place: LogPlace): void {
    const partition = this.partition(place.partition);
    if (place.position > partition.acknowledged) partition.acknowledged = place.position;
    const { acknowledged, turns, watchers } = partition;
    for (const [position, turn] of turns) {
      if (position > acknowledged) continue;
      turn.answer.resolve(turn.state === 'given' ? { result: 'accepted' } : undefined);
      turns.delete(position);
    }
    for (const watcher of watchers)
      if (watcher.position <= acknowledged && watchers.delete(watcher)) watcher.resolve();
  }

  /** What a publisher hears of a record that the broker has put at this place. */
  accepted({ partition, position }: LogPlace): Answer {
    const { acknowledged, watchers } = this.partition(partition);
    const { promise, resolve } = deferred();
    if (position <= acknowledged) resolve();
    else watchers.add({ position, resolve });
    return { result: 'accepted', consumed: promise };
  }

  private begin(record: LogRecord, deliver: DeliveryHandler): Turn {
    const decided = deferred();
    const turn: Turn = { state: 'held', body: record.body, decided: decided.promise, answer: deferred() };
    const decide = (state: Turn['state']): void => {
      if (turn.state === 'held') turn.state = state;
      decided.resolve();
    };
    const forward = (body = record.body): Promise<Answer | undefined> => {
      if (turn.state !== 'held') return this.copy(record, body);
      turn.body = body;
      decide('ready');
      return turn.answer.promise;
    };
    // A log has no sender that could hang up.
    void deliver({ ...record, forward, abandoned: () => deferred().promise }).finally(() => decide('lost'));
    return turn;
  }

  private async copy(record: LogRecord, body: Buffer): Promise<Answer | undefined> {
    const turn: Turn = { state: 'ready', body, decided: Promise.resolve(), answer: deferred() };
    const appending = record.append(body).then(
      ({ partition, position }) => this.partition(partition).turns.set(position, turn),
      () => turn.answer.resolve(undefined),
    );
    this.appending.add(appending);
    await appending;
    this.appending.delete(appending);
    return turn.answer.promise;
  }

  private partition(name: string): Partition {
    const partition = this.partitions.get(name) ?? {
      acknowledged: -1n,
      turns: new Map(),
      watchers: new Set(),
    };
    this.partitions.set(name, partition);
    return partition;
  }
}
