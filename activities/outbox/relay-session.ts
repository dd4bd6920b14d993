import pg from 'pg';
import { DISCARDED } from '../events/cloud-event.js';
import type { CloudEvent } from '../events/cloud-event.js';

/** The next events of one subject, which one relay may send until its lease ends. */
export interface Run {
  stream: string;
  lease: string;
  entries: { event: CloudEvent & { subjectsequence: number }; attempts: number }[];
}

/** The events from `first` up to `next` were delivered. An error is that of `next`. */
export interface RunReport extends Pick<Run, 'stream' | 'lease'> {
  first: number;
  next: number;
  error?: string;
  retry_ms: number | null;
}

interface Row extends Pick<Run, 'lease'> {
  stream: string | null;
  sequence: number;
  attempts: number;
  discarded: boolean;
  event: CloudEvent;
}

const DEADLINE_MS = 5000;
const RUN_LENGTH = 16;
const PRUNE_BATCH = 1000;

function runsOf(rows: Row[]): Run[] {
  const runs = new Map<string, Run>();
  for (const row of rows.sort((a, b) => a.sequence - b.sequence)) {
    const { stream, lease, sequence, attempts, discarded } = row;
    if (stream === null) continue;
    const event = {
      ...row.event,
      subjectsequence: sequence,
      ...(discarded && { type: DISCARDED, data: null }),
    };
    const run = runs.get(stream) ?? runs.set(stream, { stream, lease, entries: [] }).get(stream)!;
    // A gap follows an event that is being sent again. What lies past it has a state of its own.
    if (sequence === (run.entries[0]?.event.subjectsequence ?? sequence) + run.entries.length)
      run.entries.push({ event, attempts });
  }
  return [...runs.values()];
}

/**
 * A relay's one connection. It listens on the connection that it polls on, so a listener that has gone
 * half-open misses the next poll's deadline, and is replaced.
 */
export class RelaySession {
  private client?: pg.Client;

  constructor(
    private readonly config: pg.ClientConfig,
    private readonly wake: () => void,
  ) {}

  /** `more`: it is worth asking again at once. */
  async exchange(
    reports: RunReport[],
    wanted: number,
    leaseMs: number,
  ): Promise<{ runs: Run[]; more: boolean }> {
    const values = [JSON.stringify(reports), wanted, RUN_LENGTH, leaseMs];
    const { rows } = await this.query<Row>('select * from saga_chaos.relay_exchange($1, $2, $3, $4)', values);
    return { runs: runsOf(rows), more: rows.some(({ stream }) => stream === null) };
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
    // Not awaited: on a half-open socket, nothing answers the goodbye.
    void this.client?.end().catch(() => {});
    this.client = undefined;
  }

  private async connect(): Promise<pg.Client> {
    const deadlines = { connectionTimeoutMillis: DEADLINE_MS, query_timeout: DEADLINE_MS };
    const client = (this.client = new pg.Client({ ...deadlines, ...this.config }));
    // The query that follows fails with the same error, and reports it.
    await client.on('error', this.wake).on('notification', this.wake).connect();
    await client.query('listen saga_chaos_outbox');
    return client;
  }
}
