import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { request } from 'undici';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import type { OutboxEvent } from './outbox.js';

export interface RelayOptions<Tables> extends LoopOptions {
  db: Kysely<Tables>;
  /** Each event is posted here as a CloudEvent. A 2xx acknowledges it. */
  url: string;
  /** How long the consumer may take over one event. @default 5000 */
  timeoutMs?: number;
}

const BATCH = 100;

/** Publishes the outbox at least once. An event that fails holds back the later ones of its subject. */
export function startRelay<Tables>(options: RelayOptions<Tables>): Loop {
  const { db, url, timeoutMs = 5000 } = options;

  async function publish(event: OutboxEvent): Promise<void> {
    const { statusCode, body } = await request(url, {
      method: 'POST',
      headers: { 'content-type': 'application/cloudevents+json' },
      body: JSON.stringify({ specversion: '1.0', ...event }),
      signal: AbortSignal.timeout(timeoutMs),
    });
    await body.dump();
    if (statusCode >= 300) throw new Error(`The consumer answered ${statusCode} to the event ${event.id}`);
  }

  // Subjects that failed sit out the rest of a sweep, so that they cannot fill every batch.
  const failed = new Set<string>();

  return startLoop(options, async (onError) => {
    const { rows } = await sql<OutboxEvent>`
      select id, source, type, subject, data from saga_chaos.outbox
      where published_at is null and subject <> all(${[...failed]})
      order by position limit ${BATCH}`.execute(db);

    const published: string[] = [];
    await Promise.all(
      [...new Set(rows.map(({ subject }) => subject))].map(async (subject) => {
        try {
          for (const event of rows.filter((row) => row.subject === subject)) {
            await publish(event);
            published.push(event.id);
          }
        } catch (error) {
          failed.add(subject);
          onError(error);
        }
      }),
    );
    if (published.length > 0) {
      await sql`update saga_chaos.outbox set published_at = now() where id = any(${published})`.execute(db);
    }
    if (rows.length < BATCH) failed.clear();
    return rows.length === BATCH;
  });
}
