// The relay beside Graphile Worker, on one Postgres, with events that do nothing when delivered.
// Contenders take turns in each round, so that a change in the machine's load hits them alike.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Logger, run, runMigrations } from 'graphile-worker';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { createDatabase, migrate, startRelay } from '../activities/index.js';
import { createScratchDatabase, startPostgres } from '../chaos/servers/postgres.js';
import type { Host } from '../chaos/core/host.js';
import { deferred, within } from '../chaos/core/wait.js';
import { commitTable } from './commit-rate.js';
import { median } from './median.js';
import { delayTable } from './relay-delay.js';
import { DURABLE, withServers } from './servers.js';

interface Contender {
  name: string;
  fill(db: Kysely<unknown>, url: string): Promise<unknown>;
  /** Returns the function that stops it. */
  start(url: string, deliver: (subject: string, sequence: number) => void): Promise<() => Promise<unknown>>;
  ordered?: boolean;
}

const EVENTS = 50_000;
const ROUNDS = 5;
/** A slow contender is measured on what it has done by then. */
const LONGEST_MS = 5000;
const logger = new Logger(() => () => {});

interface Load {
  rows?: number;
  perSubject?: number;
  /** Rows of a subject that always fails, ahead of all others. */
  stuck?: number;
}

/** Neighbouring events belong to different subjects, 1,000 of which are open at a time. */
function placed({ rows = EVENTS, perSubject = 1, stuck = 0 }: Load): ReturnType<typeof sql> {
  return sql`(
    select n, 'stuck' as subject, n + ${stuck} + 1 as sequence from generate_series(${-stuck}::int, -1) as n
    union all
    select n, 's' || n / (1000 * ${perSubject}::int) || '-' || n % 1000, n / 1000 % ${perSubject} + 1
    from generate_series(0, ${rows - 1}::int) as n) as placed`;
}

const EVENT = sql`json_build_object('specversion', '1.0', 'id', encode(sha256(n::text::bytea), 'hex'),
  'source', 'bench', 'type', 'nothing', 'subject', subject, 'data', null)`;

function relay(name: string, load: Load): Contender {
  return {
    name,
    ordered: true,
    // In bulk, since a million calls of add_event take minutes. The rows are the same.
    async fill(db) {
      await migrate(db);
      await sql`
        with subjects as (
          insert into saga_chaos.outbox_subjects (source, subject, last_sequence)
          select 'bench', subject, max(sequence) from ${placed(load)} group by subject order by min(n)
          returning stream, subject
        ), added as (
          insert into saga_chaos.outbox (id, stream, sequence, event)
          select encode(sha256(n::text::bytea), 'hex'), stream, sequence, ${EVENT}
          from ${placed(load)} join subjects using (subject) order by n returning position, stream, sequence
        )
        insert into saga_chaos.outbox_queue (stream, sequence, position, due_at)
        select stream, sequence, position, now() - '1 hour'::interval + position * '1 ms'::interval from added`.execute(
        db,
      );
    },
    start(database, deliver) {
      const publish = ({
        subject,
        subjectsequence,
      }: {
        subject?: string | null;
        subjectsequence?: number;
      }): Promise<void> =>
        subject === 'stuck'
          ? Promise.reject(new Error('stuck'))
          : Promise.resolve(deliver(subject!, subjectsequence!));
      const running = startRelay({ database, to: { publish }, onError: () => {} });
      return Promise.resolve(() => running.stop());
    },
  };
}

function graphile(name: string, load: Load, { queues = false, batched = false }): Contender {
  return {
    name,
    async fill(db, connectionString) {
      await runMigrations({ connectionString, logger });
      await sql`
        select count(*) from graphile_worker.add_jobs(array(
          select ('nothing', ${EVENT}, case when ${queues} then subject end, null, null, null, null, null)::graphile_worker.job_spec
          from ${placed(load)} order by n))`.execute(db);
    },
    async start(connectionString, deliver) {
      const batching = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
      const runner = await run({
        connectionString,
        logger,
        concurrency: 24,
        maxPoolSize: 25,
        noHandleSignals: true,
        taskList: { nothing: (event) => deliver((event as { subject: string }).subject, 0) },
        preset: { worker: batched ? batching : {} },
      });
      return () => runner.stop();
    },
  };
}

const CONTENDERS = [
  graphile('Graphile Worker, batching on, no order', {}, { batched: true }),
  graphile('Graphile Worker, batching off, no order', {}, {}),
  graphile('Graphile Worker, a named queue for each subject', { perSubject: 5 }, { queues: true }),
  relay('relay, 1 event for each subject', {}),
  relay('relay, 5 events for each subject', { perSubject: 5 }),
  relay('relay, 5 each, a backlog of 1,000,000', { perSubject: 5, rows: 1_000_000 }),
  relay('relay, 5 each, behind a stuck subject of 1,000', { perSubject: 5, stuck: 1000 }),
];

/** Events a second, from the first delivery on. */
async function measure(contender: Contender, url: string): Promise<number> {
  const last = new Map<string, number>();
  const [began, done] = [deferred(), deferred()];
  let [count, firstAt, lastAt, misordered] = [0, 0, 0, 0];
  const stop = await contender.start(url, (subject, sequence) => {
    if (count === EVENTS) return;
    if (contender.ordered && sequence !== (last.get(subject) ?? 0) + 1) misordered++;
    last.set(subject, sequence);
    lastAt = performance.now();
    if (count++ === 0) began.resolve(void (firstAt = lastAt));
    if (count === EVENTS) done.resolve();
  });
  await began.promise;
  await within(LONGEST_MS, done.promise);
  const rate = (1000 * count) / (lastAt - firstAt);
  await stop();
  if (misordered > 0) throw new Error(`${contender.name}: ${misordered} events were out of order`);
  return rate;
}

async function printRates(host: Host, server: string): Promise<void> {
  const admin = createDatabase({ connectionString: server, deadlineMs: 600_000 });
  const templates: string[] = [];
  for (const contender of CONTENDERS) {
    const url = await createScratchDatabase(host, server);
    const db = createDatabase({ connectionString: url, deadlineMs: 600_000 });
    await contender.fill(db, url);
    await sql`vacuum analyze`.execute(db);
    await db.destroy();
    templates.push(new URL(url).pathname.slice(1));
  }

  const rates = CONTENDERS.map((): number[] => []);
  for (let round = 1; round <= ROUNDS; round++) {
    console.error(`Round ${round} of ${ROUNDS}`);
    for (const [index, contender] of CONTENDERS.entries()) {
      await sql`create database copy template ${sql.id(templates[index]!)}`.execute(admin);
      // Otherwise the writing of the copy would be charged to the contender.
      await sql`checkpoint`.execute(admin);
      await sleep(1000);
      rates[index]!.push(
        await measure(contender, Object.assign(new URL(server), { pathname: '/copy' }).href),
      );
      // Not forced: it waits for the sessions that are still closing.
      await sql`drop database copy`.execute(admin);
    }
  }
  await admin.destroy();

  const against = (index: number, base: number): string =>
    median(rates[index]!.map((rate, round) => rate / rates[base]![round]!)).toFixed(2);
  console.log(
    '| contender | events/s: median (range) | against the first | against the relay with 5 each |\n|---|---|---|---|',
  );
  for (const [index, { name }] of CONTENDERS.entries()) {
    const own = rates[index]!;
    const [middle, least, most] = [median(own), Math.min(...own), Math.max(...own)].map((rate) =>
      Math.round(rate).toLocaleString('en'),
    );
    console.log(
      `| ${name} | ${middle} (${least} to ${most}) | ${against(index, 0)} | ${against(index, 4)} |`,
    );
  }
}

const { only } = parseArgs({ options: { only: { type: 'string', default: 'rate,delay,commits' } } }).values;
await withServers(async (host) => {
  const server = await startPostgres(host, { settings: DURABLE });
  if (only.includes('rate')) await printRates(host, server);
  if (only.includes('delay')) console.log(`\n${await delayTable(host, server)}`);
  if (only.includes('commits')) console.log(`\n${await commitTable(host)}`);
  return 0;
});
