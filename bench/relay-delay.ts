// How long a healthy event takes from its transaction's start to its publish, beside subjects that fail. Each case has
// a database and a relay with the default options. They run side by side, so that the machine's load hits them alike.
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { addToOutbox, createDatabase, migrate, startRelay } from '../activities/index.js';
import type { CloudEvent } from '../activities/index.js';
import type { Host } from '../chaos/core/host.js';
import { poll } from '../chaos/core/wait.js';
import { createScratchDatabase } from '../chaos/servers/postgres.js';

interface Case {
  name: string;
  fail?: () => Promise<never>;
  /** How often each has failed before the run. */
  attempts?: number;
  /** They are committed after the relay has started. */
  live?: boolean;
}

interface Running {
  addHealthy(): Promise<void>;
  /** Resolves to the delays in ms, with Infinity for an event that was never published. */
  finish(): Promise<number[]>;
}

const FAILING = 1000;
const EVENTS = 400;
const GAP_MS = 20;
const LONGEST_WAIT_MS = 30_000;

const hang = (): Promise<never> => new Promise(() => {});
const CASES: Case[] = [
  { name: 'none' },
  { name: '1,000 that fail at once', fail: () => Promise.reject(new Error('down')) },
  { name: '1,000 that time out again', fail: hang, attempts: 1 },
  { name: '1,000 that time out, found in the backlog', fail: hang },
  { name: '1,000 that time out, added as the relay runs', fail: hang, live: true },
];

function add(db: Kysely<unknown>, type: string, subjects: string[]): Promise<void> {
  return db.transaction().execute(async (transaction) => {
    for (const subject of subjects)
      await addToOutbox(transaction, { key: 'bench' }, { source: 'bench', type, subject, data: null });
  });
}

/** Returns the function that starts its relay. */
async function prepare(
  { fail, attempts = 0, live }: Case,
  database: string,
): Promise<() => Promise<Running>> {
  const db = createDatabase({ connectionString: database, deadlineMs: 60_000 });
  await migrate(db);
  const failing = Array.from({ length: fail ? FAILING : 0 }, (_, index) => `failing-${index}`);
  if (!live) await add(db, 'failing', failing);
  await sql`update saga_chaos.outbox_queue set attempts = ${attempts}`.execute(db);

  const [began, delays]: [number[], number[]] = [[], []];
  function publish({ type, subject }: CloudEvent): Promise<void> {
    if (type === 'failing') return fail!();
    delays[Number(subject)] = performance.now() - began[Number(subject)]!;
    return Promise.resolve();
  }
  return async () => {
    const relay = startRelay({ database, to: { publish }, onError: () => {} });
    if (live) await add(db, 'failing', failing);
    return {
      addHealthy() {
        delays.push(Infinity);
        return add(db, 'healthy', [String(began.push(performance.now()) - 1)]);
      },
      async finish() {
        await poll(LONGEST_WAIT_MS, () => !delays.includes(Infinity));
        await Promise.all([relay.stop(), db.destroy()]);
        return delays;
      },
    };
  };
}

export async function delayTable(host: Host, server: string): Promise<string> {
  const starts = [];
  for (const each of CASES) starts.push(await prepare(each, await createScratchDatabase(host, server)));
  const running = await Promise.all(starts.map((start) => start()));
  // No event waits for the one before it, or a long stall would count only once.
  for (let index = 0; index < EVENTS * running.length; index++) {
    await sleep(GAP_MS);
    await running[index % running.length]!.addHealthy();
  }

  const quantiles = (await Promise.all(running.map((each) => each.finish()))).map((delays) =>
    [0.5, 0.95, 1].map((share) => delays.toSorted((a, b) => a - b)[Math.ceil(share * EVENTS) - 1]!),
  );
  const rows = quantiles.map((own, index) => {
    const ratios = own.slice(0, 2).map((ms, which) => (ms / quantiles[0]![which]!).toFixed(2));
    return `| ${[CASES[index]!.name, ...own.map((ms) => ms.toFixed(1)), ...ratios].join(' | ')} |`;
  });
  return [
    '| failing subjects | median delay, ms | p95, ms | longest, ms | median against none | p95 against none |',
    '|---|---|---|---|---|---|',
    ...rows,
  ].join('\n');
}
