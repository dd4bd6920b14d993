// A small relay written without the library, and correct while only one runs. Bugs replace a part of it.
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import type { RawBuilder } from 'kysely';
import { createDatabase, httpPublisher } from '../../../activities/index.js';
import type { CloudEvent } from '../../../activities/index.js';
import type { EventContext } from '../../../chaos/index.js';

export type Fate = 'sent' | 'dead' | 'new';

export interface RelayParts {
  /** Which new rows the relay takes notice of. */
  notices: RawBuilder<unknown>;
  /** Which `earlier` rows make `row` wait. */
  holdsBack: RawBuilder<unknown>;
  send(publish: () => Promise<Fate>, mark: (fate: Fate) => Promise<unknown>): Promise<unknown>;
}

const SOUND: RelayParts = {
  notices: sql`true`,
  holdsBack: sql`earlier.subject = row.subject`,
  send: async (publish, mark) => mark(await publish()),
};

export function publish(url: string, event: object): Promise<unknown> {
  return httpPublisher(url).publish(event as CloudEvent, AbortSignal.timeout(1000));
}

export function plainRelay(changes: Partial<RelayParts> = {}): (context: EventContext<unknown>) => void {
  const parts = { ...SOUND, ...changes };

  async function run({ databaseUrl, url }: EventContext<unknown>): Promise<never> {
    const db = createDatabase({ connectionString: databaseUrl, deadlineMs: 60_000 });
    for (;;) {
      await sql`update plain.outbox set due_at = now() where due_at is null and ${parts.notices}`.execute(db);
      const { rows } = await sql<{ id: number; event: object }>`
        select id, event from plain.outbox as row
        where state = 'new' and due_at <= now() and not exists (
          select from plain.outbox as earlier
          where earlier.id < row.id and earlier.state <> 'sent' and earlier.due_at is not null and ${parts.holdsBack})`.execute(
        db,
      );

      await Promise.all(
        rows.map(({ id, event }) =>
          parts.send(
            () =>
              publish(url, event).then(
                () => 'sent',
                (error: { nonRetryable?: true }) => (error.nonRetryable ? 'dead' : 'new'),
              ),
            (fate) =>
              sql`update plain.outbox set state = ${fate}, due_at = now() + '50 ms' where id = ${id}`.execute(
                db,
              ),
          ),
        ),
      );
      if (rows.length === 0) await sleep(20);
    }
  }
  return (context) => void run(context);
}
