// Moves events through three relay processes and a consumer, while those and the broker are killed, their connections
// are broken, and the producer's database fails over and is restored. All commits reach the disk.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import getPort from 'get-port';
import { sql, type Kysely } from 'kysely';
import { backlog, createDatabase, discard, migrate } from '../activities/index.js';
import type { Host } from '../chaos/core/host.js';
import { Random } from '../chaos/core/random.js';
import { poll } from '../chaos/core/wait.js';
import { startKafka } from '../chaos/servers/kafka.js';
import { startPostgres } from '../chaos/servers/postgres.js';
import { startRabbitmq } from '../chaos/servers/rabbitmq.js';
import type { OnUp } from '../chaos/servers/server.js';
import { DURABLE, withServers } from './servers.js';
import { startCluster } from './soak/cluster.js';
import { startEventPath } from './soak/event-path.js';
import { judge } from './soak/judge.js';
import { COMMITTED, startProducers } from './soak/producers.js';

const { values } = parseArgs({
  options: {
    events: { type: 'string', default: '100000' },
    seed: { type: 'string', default: '1' },
    rabbitmq: { type: 'boolean' },
    kafka: { type: 'boolean' },
  },
});
if (values.rabbitmq && values.kafka) throw new Error('Give --rabbitmq or --kafka, not both');
// The relays and the consumer are restarted in silence, so a missing client has to be reported here.
if (values.kafka) await import('../suites/shop/kafka-client.js');
const startBroker = values.kafka ? startKafka : values.rabbitmq && startRabbitmq;
const EVENTS = Number(values.events);
const random = new Random(Number(values.seed));
/** Not by the clock: on a busy machine, processes would be killed faster than they start. */
const EVENTS_PER_FAULT = Math.max(400, EVENTS / 1000);
/** How many events the producer commits, and so loses, after a promotion or a backup. */
const EVENTS_LOST = Math.max(400, EVENTS / 200);
/** The producers stay this close to the consumer, so that what a restore takes back has often been applied. */
const MOST_AHEAD = EVENTS_LOST / 2;
const BROKER_KILLS = 5;
/** Ten failovers and five restores. */
const DISASTERS = Array(5)
  .fill(['turns read-only', 'crashes', 'restore'] as const)
  .flat() as ('turns read-only' | 'crashes' | 'restore')[];
/** With no progress for this long, whatever is missing counts as lost. */
const PATIENCE_MS = 120_000;

async function open(
  host: Host,
  connectionString: string,
  tables: ReturnType<typeof sql>,
): Promise<Kysely<unknown>> {
  const db = createDatabase({ connectionString, deadlineMs: 120_000 });
  host.onClose(() => db.destroy());
  await migrate(db);
  await tables.execute(db);
  return db;
}

const numberFrom = async (db: Kysely<unknown>, query: ReturnType<typeof sql>): Promise<number> =>
  (await sql<{ number: number }>`select coalesce((${query}), 0)::int as number`.execute(db)).rows[0]!.number;

await withServers(async (host) => {
  let killBroker: Parameters<OnUp>[0] | undefined;
  const [cluster, consumerUrl, target] = await Promise.all([
    startCluster(host, DURABLE),
    startPostgres(host, { settings: DURABLE }),
    startBroker
      ? startBroker(host, (crash) => (killBroker = crash))
      : getPort().then((port) => `http://127.0.0.1:${port}`),
  ]);
  const producer = await open(host, cluster.url, COMMITTED);
  const consumer = await open(
    host,
    consumerUrl,
    sql`
    create table applied (position bigint generated always as identity primary key, subject text, number integer)`,
  );
  const inject = await startEventPath(host, random, { producer: cluster.url, consumer: consumerUrl }, target);

  const injected: Record<string, number> = {};
  const count = (name: string): number => (injected[name] = (injected[name] ?? 0) + 1);
  const startedAt = performance.now();
  let [applied, neverSent, movedAt, finished] = [0, 0, startedAt, false];
  const producers = startProducers(
    producer,
    random,
    (committed) => committed - neverSent - applied < MOST_AHEAD,
  );
  const stalled = (): boolean => performance.now() - movedAt > PATIENCE_MS;
  const until = (done: () => boolean): Promise<unknown> => poll(Infinity, () => done() || stalled());
  const survivors = (): Promise<number> => numberFrom(producer, sql`select count(*) from committed`);
  const waiting = async (): Promise<number> =>
    [...(await backlog(producer)), ...(await backlog(consumer))].reduce((sum, each) => sum + each.waiting, 0);

  async function commitMore(events: number): Promise<void> {
    const goal = producers.committed + events;
    await until(() => producers.committed >= goal);
  }

  /** Runs `each` for every item, evenly over the events. */
  async function spread<Item>(items: Item[], each: (item: Item) => Promise<unknown>): Promise<void> {
    for (const [index, item] of items.entries()) {
      await until(() => applied >= ((index + 1) * EVENTS) / (items.length + 1));
      if (!stalled()) await each(item);
    }
  }

  async function disaster(kind: (typeof DISASTERS)[number]): Promise<void> {
    if (kind === 'restore') {
      const restore = await cluster.backUp();
      await commitMore(EVENTS_LOST).then(restore);
    } else await (await cluster.addStandby())(kind, () => commitMore(EVENTS_LOST));
    neverSent = producers.committed - applied;
    count(kind === 'restore' ? 'restores' : 'failovers');
  }

  async function watch(): Promise<void> {
    for (let faultAt = 0; !finished; await sleep(100)) {
      const now = await numberFrom(consumer, sql`select max(position) from applied`);
      if (Math.floor(now / 10_000) > Math.floor(applied / 10_000)) console.error(`${now} applied`);
      if (now > applied) [applied, movedAt] = [now, performance.now()];
      if (applied < faultAt) continue;
      faultAt = applied + EVENTS_PER_FAULT;
      count(await inject());
    }
  }

  const watching = watch().catch(host.fail);
  await Promise.all([
    spread(DISASTERS, disaster),
    killBroker &&
      spread(Array(BROKER_KILLS).fill(killBroker) as (() => Promise<void>)[], (kill) =>
        kill().then(() => count('broker kills')),
      ),
  ]);
  // Its first try may meet a connection to an earlier primary.
  for (let missing; !stalled() && (missing = EVENTS - (await survivors().catch(() => EVENTS - 1))) > 0;)
    await commitMore(missing);
  await producers.stop();
  finished = true;
  await watching;

  // An event that was taken back, and arrives after its successors, is a dead letter. Any other would count as lost.
  const late = new Set<string>();
  await poll(PATIENCE_MS, async () => {
    for (const id of await discard(consumer, {})) late.add(id);
    return (await waiting()) === 0;
  });
  // Copies that are still on their way could yet be applied twice.
  await sleep(3000);

  const { wrong, ...events } = await judge(producer, consumer);
  wrong['left waiting'] = await waiting();
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.table({ ...events, 'dead letters': late.size, ...wrong, ...injected, seconds });
  const whole = events.survived >= EVENTS && injected.failovers! + injected.restores! === DISASTERS.length;
  return whole && Object.values(wrong).every((each) => each === 0) ? 0 : 1;
});
