import type { Kysely } from 'kysely';
import { startLoop } from '../loop.js';
import type { LoopOptions, WakefulLoop } from '../loop.js';
import { dueMessages } from './inbox-store.js';
import { readMessage, turnOf } from './message.js';
import type { Message } from './message.js';

interface RetryOptions<Tables> extends LoopOptions {
  db: Kysely<Tables>;
  consumer: string;
  atOnce: number;
  /** The turns that there is no use in waiting for. */
  stalled: () => string[];
  take: (message: Message) => Promise<unknown>;
}

/** Takes up kept messages when they are due. It never waits for one, so one that hangs holds up no other. */
export function startRetries<Tables>(options: RetryOptions<Tables>): WakefulLoop {
  const { db, consumer, atOnce, stalled, take } = options;
  const underWay = new Set<string>();
  const loop = startLoop(options, async (onError) => {
    const free = atOnce - underWay.size;
    const due = free > 0 ? await dueMessages(db, consumer, free, [...underWay, ...stalled()]) : [];
    for (const message of due.map((body) => readMessage(consumer, body))) {
      const turn = turnOf(message);
      if (underWay.has(turn)) continue;
      underWay.add(turn);
      void take(message)
        .finally(() => underWay.delete(turn))
        .then(() => loop.wake(), onError);
    }
    // Some may have been passed over for being of one subject.
    return due.length === free && underWay.size < atOnce;
  });
  return loop;
}
