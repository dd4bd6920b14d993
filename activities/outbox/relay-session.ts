import pg from 'pg';
import { DISCARDED } from '../events/cloud-event.js';
import type { CloudEvent } from '../events/cloud-event.js';
import type { Lane, Wanted } from './slots.js';

/** An event as it is stored. It is parsed when its turn comes, by when Postgres is busy with the next lease. */
interface Entry extends Pick<Row, 'sequence' | 'attempts' | 'discarded'> {
  json: string;
}

/** The next events of one subject, which one relay may send until its lease ends. */
export interface Run {
  stream: string;
  lease: string;
  first: number;
  lane: Lane;
  /** Empty if the others took all the bytes of one fetch. */
  entries: Entry[];
}

/** The events from `first` up to `next` were delivered. An error is that of `next`. */
export interface RunReport extends Pick<Run, 'stream' | 'lease' | 'first'> {
  next: number;
  error?: string;
  retry_ms: number | null;
}

interface Row extends Pick<Run, 'stream' | 'lease'> {
  sequence: number;
  attempts: number;
  discarded: boolean;
  position: string;
  recent: boolean;
  committing: boolean;
  /** Null if the lease gave no row. */
  answered: true | null;
}

const REPORTED = ['stream', 'lease', 'first', 'next', 'error', 'retry_ms'] as const;
/** In this order, since an event that is committed between the two has to be seen by the second. */
const LEASE = `
  select * from (select saga_chaos.outbox_committing() as committing offset 0) as producers
  left join lateral (
    select *, true as answered from saga_chaos.relay_lease($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
    where committing is not null offset 0) as leased on true`;
const PARSERS: Record<number, (text: string) => unknown> = {
  [pg.types.builtins.BOOL]: (text) => text === 't',
  [pg.types.builtins.INT4]: Number,
};
/** The user's parsers, in the options or in pg itself, are passed over. */
const TYPES: pg.CustomTypesConfig = { getTypeParser: (type: number) => PARSERS[type] ?? String };
/** How soon to ask again while events are being committed. */
const COMMITTING_MS = 4;
const DEADLINE_MS = 5000;
const RUN_LENGTH = 16;
const FETCH_BYTES = 4_000_000;
const PRUNE_BATCH = 1000;

export function eventOf({ json, sequence, discarded }: Entry): CloudEvent {
  const event = JSON.parse(json) as CloudEvent;
  event.subjectsequence = sequence;
  return discarded ? { ...event, type: DISCARDED, data: null } : event;
}

/** `rows` are in the order of their sequence. */
function runsOf(rows: Row[], events: Map<string, string>): Run[] {
  const runs = new Map<string, Run>();
  for (const { stream, lease, sequence, attempts, discarded, position, recent } of rows) {
    const lane = recent ? 'newest' : attempts > 0 ? 'retry' : 'first-try';
    const run = runs.get(stream) ?? { stream, lease, first: sequence, lane, entries: [] };
    runs.set(stream, run);
    const json = events.get(position);
    // A gap follows an event that is being sent again. What lies past it has a state of its own.
    if (json && sequence === run.first + run.entries.length)
      run.entries.push({ json, sequence, attempts, discarded });
  }
  return [...runs.values()];
}

/**
 * A relay's one connection. It listens on the connection that it polls on, so a listener that has gone
 * half-open misses the next poll's deadline, and is replaced.
 */
export class RelaySession {
  private client?: pg.Client;
  private lookAgain?: NodeJS.Timeout;

  constructor(
    private readonly config: pg.ClientConfig,
    private readonly wake: () => void,
  ) {}

  /** `more`: it is worth asking again at once. */
  async exchange(
    reports: RunReport[],
    { oldest, retries, newest, newestMs }: Wanted,
    leaseMs: number,
  ): Promise<{ runs: Run[]; more: boolean }> {
    const columns = REPORTED.map((name) => reports.map((report) => report[name]));
    const { rows } = await this.query<Row>(LEASE, [
      ...columns,
      oldest,
      retries,
      newest,
      newestMs,
      RUN_LENGTH,
      leaseMs,
    ]);
    clearTimeout(this.lookAgain);
    if (rows[0]!.committing) this.lookAgain = setTimeout(this.wake, COMMITTING_MS);
    const leased = rows.filter(({ stream }) => stream !== null).sort((a, b) => a.sequence - b.sequence);
    return {
      runs: runsOf(leased, await this.events(leased)),
      more: rows.some(({ answered, stream }) => answered && stream === null),
    };
  }

  /** Deletes some delivered events that are older than `keepMs`. Resolves to whether there may be more. */
  async prune(keepMs: number): Promise<boolean> {
    const { rowCount } = await this.query(
      `delete from saga_chaos.outbox where position = any(array(
         select position from saga_chaos.outbox o
         where added_at < now() - $1 * interval '1 millisecond'
           and not exists (select from saga_chaos.outbox_queue q where (q.stream, q.sequence) = (o.stream, o.sequence))
         order by added_at limit ${PRUNE_BATCH} for update skip locked))`,
      [keepMs],
    );
    return rowCount === PRUNE_BATCH;
  }

  async query<Result extends object>(text: string, values?: unknown[]): Promise<pg.QueryResult<Result>> {
    try {
      return await (this.client ?? (await this.connect())).query<Result>(text, values);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    clearTimeout(this.lookAgain);
    // Not awaited: on a half-open socket, nothing answers the goodbye.
    void this.client?.end().catch(() => {});
    this.client = undefined;
  }

  private async events(leased: Row[]): Promise<Map<string, string>> {
    if (leased.length === 0) return new Map();
    const { rows } = await this.query<{ position: string; event: string }>(
      'select position, event::text from saga_chaos.relay_events($1, $2)',
      [leased.map(({ position }) => position), FETCH_BYTES],
    );
    return new Map(rows.map(({ position, event }) => [position, event]));
  }

  private async connect(): Promise<pg.Client> {
    const deadlines = { connectionTimeoutMillis: DEADLINE_MS, query_timeout: DEADLINE_MS };
    const client = (this.client = new pg.Client({ ...deadlines, ...this.config, types: TYPES }));
    // The query that follows fails with the same error, and reports it.
    await client.on('error', this.wake).on('notification', this.wake).connect();
    await client.query('listen saga_chaos_outbox');
    return client;
  }
}
