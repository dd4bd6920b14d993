// The shop's events on the library's outbox, relay and inbox.
import { createServer } from 'node:http';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import {
  createDatabase,
  httpListener,
  rabbitPublisher,
  redrive,
  startInbox,
  startRabbitConsumer,
  startRelay,
} from '../../activities/index.js';
import type { Inbox, Publisher } from '../../activities/index.js';
import type { Suite } from '../../chaos/index.js';
import { listen } from './http.js';
import { notify, SCHEMAS, withInvalidStatus } from './notifications.js';
import { eventsReader } from './readings.js';
import type { ReadOutbox } from './readings.js';
import type { Shop } from './shop.js';
import type { ShopTables } from './tables.js';

export const BRISK = {
  intervalMs: 100,
  retryDelayMs: 20,
  onError: (error: unknown) => console.error(String(error)),
};

const readOutbox: ReadOutbox = async (snapshot, orderId) => {
  const { rows } = await sql<Awaited<ReturnType<ReadOutbox>>[number]>`
    select o.event ->> 'type' as type, case
        when q.position is not null then case when bool_or(q.dead_at is not null) over so_far then 'dead' else 'pending' end
        when w.id is not null then case when bool_or(w.dead_at is not null) over so_far then 'dead' else 'pending' end
        else 'sent' end as state
    from saga_chaos.outbox_subjects s
    join saga_chaos.outbox o using (stream)
    left join saga_chaos.outbox_queue q on (q.stream, q.sequence) = (o.stream, o.sequence)
    left join saga_chaos.inbox_waiting w on (w.subject, w.id) = (s.subject, o.id)
    where (s.source, s.subject) = ('orders', ${orderId})
    window so_far as (order by o.sequence) order by o.sequence`.execute(snapshot);
  return rows;
};

/** How events get from the relay to the inbox. `url` leads through the harness's interceptor. */
export interface Transport {
  publisher(url: string): Publisher | string;
  /** With no broker, it returns its own URL. */
  consume(url: string, inbox: Inbox, db: Kysely<ShopTables>): unknown;
}

export function eventPathOver(transport: Transport): Suite<Omit<Shop, 'config'>>['eventPath'] {
  return {
    relays: 2,
    relay({ databaseUrl, url }) {
      startRelay({ database: databaseUrl, to: transport.publisher(url), timeoutMs: 1000, ...BRISK });
    },
    consumer({ databaseUrl, redisUrl, url }) {
      const db = createDatabase<ShopTables>({ connectionString: databaseUrl });
      const inbox = startInbox({
        db,
        consumer: 'notifications',
        schemas: SCHEMAS,
        handle: (event, transaction) => notify(transaction, event),
        // Short, so that some duplicates find their entry, and others find it expired.
        cache: redisUrl ? { url: redisUrl, ttlMs: 500 } : undefined,
        ...BRISK,
      });
      return transport.consume(url, inbox, db);
    },
    invalidData: withInvalidStatus,
  };
}

export const libraryEvents: Pick<Suite<Omit<Shop, 'config'>>, 'events' | 'eventPath' | 'redrive'> = {
  events: eventsReader(readOutbox),
  redrive: (orderId, { db }) => redrive(db, { subject: orderId }),
  eventPath: eventPathOver({
    publisher: (url) => (url.startsWith('amqp') ? rabbitPublisher({ url }) : url),
    consume: (url, inbox) =>
      url
        ? startRabbitConsumer({ url, queue: 'notifications', inbox, ...BRISK })
        : listen(createServer(httpListener(inbox))),
  }),
};
