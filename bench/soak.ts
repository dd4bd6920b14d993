// Moves events through three relay processes and a consumer, while those and the broker are killed,
// and their connections broken. Judged from the producer's counters and the consumer's rows alone.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { execaNode } from 'execa';
import getPort from 'get-port';
import { sql, type Kysely } from 'kysely';
import { addToOutbox, backlog, createDatabase, migrate } from '../activities/index.js';
import type { Host } from '../chaos/core/host.js';
import { Random } from '../chaos/core/random.js';
import { ToxiproxyApi, type Stream, type Toxic } from '../chaos/network/toxiproxy-api.js';
import { startKafka } from '../chaos/servers/kafka.js';
import { createScratchDatabase, startPostgres } from '../chaos/servers/postgres.js';
import type { OnUp } from '../chaos/servers/server.js';
import { startRabbitmq } from '../chaos/servers/rabbitmq.js';
import { startToxiproxy } from '../chaos/servers/toxiproxy.js';
import { withServers } from './servers.js';
import { readdressing } from './soak-kafka.js';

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
const SUBJECTS = Array.from({ length: 1000 }, (_, index) => `s${index}`);
const PRODUCERS = 4;
const FAULT_MS = 400;
/** Not by the clock: on a busy machine, processes would be killed faster than they start. */
const EVENTS_PER_FAULT = 400;
/** They are spread evenly over the events. */
const BROKER_KILLS = 5;
/** With no progress for this long, whatever is missing counts as lost. */
const PATIENCE_MS = 60_000;

const TOXICS: Toxic[] = [
  { type: 'reset_peer', attributes: { timeout: 0 } },
  { type: 'timeout', attributes: { timeout: 0 } },
  { type: 'limit_data', attributes: { bytes: 300 } },
  { type: 'latency', attributes: { latency: 300, jitter: 200 } },
];

/** Keeps a program running. Returns the function that signals its current process. */
function keepRunning(host: Host, file: string, args: string[]): (signal: NodeJS.Signals) => void {
  const start = (): ReturnType<typeof execaNode> =>
    execaNode(fileURLToPath(new URL(file, import.meta.url)), args, { stdio: 'ignore', reject: false });
  let [child, stopped] = [start(), false];
  host.onClose(() => ((stopped = true), child.kill('SIGKILL')));
  void (async () => {
    while ((await child) && !stopped) child = start();
  })();
  return (signal) => void child.kill(signal);
}

/** Producers share the subjects, so the counter's lock decides the order. One transaction in 20 rolls back. */
async function produce(db: Kysely<unknown>): Promise<void> {
  let claimed = 0;
  const count = async (transaction: Kysely<unknown>, subject: string): Promise<number> =>
    (
      await sql<{
        number: number;
      }>`update counters set number = number + 1 where subject = ${subject} returning number`.execute(
        transaction,
      )
    ).rows[0]!.number;

  async function producer(): Promise<void> {
    for (let turn = 1; claimed < EVENTS; turn++) {
      const undone = turn % 20 === 0;
      if (!undone) claimed++;
      const subject = random.pick(SUBJECTS)!;
      const transaction = await db.startTransaction().execute();
      const number = await count(transaction, subject);
      const data = { number: undone ? -number : number };
      await addToOutbox(
        transaction,
        { key: String(data.number) },
        { source: 'soak', type: 'counted', subject, data },
      );
      await (undone ? transaction.rollback() : transaction.commit()).execute();
    }
  }
  await Promise.all(Array.from({ length: PRODUCERS }, producer));
}

async function judge(db: Kysely<unknown>): Promise<Record<string, number>> {
  const { rows } = await sql<Record<string, number>>`
    with firsts as (select subject, number, min(position) as position, count(*) as times from applied group by 1, 2),
      expected as (select subject, generate_series(1, number) as number from counters)
    select (select count(*) from expected)::int as committed,
      (select count(*) from expected left join firsts using (subject, number) where times is null)::int as lost,
      (select count(*) from firsts where times > 1)::int as "applied twice",
      (select count(*) from (select number < lag(number) over (partition by subject order by position) as early from firsts) as f where early)::int as "out of order",
      (select count(*) from firsts where number < 0)::int as "applied but rolled back"`.execute(db);
  return rows[0]!;
}

await withServers(async (host) => {
  let killBroker: Parameters<OnUp>[0] | undefined;
  const [server, toxiproxy, target] = await Promise.all([
    startPostgres(host),
    startToxiproxy(host),
    startBroker
      ? startBroker(host, (crash) => (killBroker = crash))
      : getPort().then((port) => `http://127.0.0.1:${port}`),
  ]);
  const database = await createScratchDatabase(host, server);
  const db = createDatabase({ connectionString: database, deadlineMs: 60_000 });
  host.onClose(() => db.destroy());
  await migrate(db);
  await sql`create table counters (subject text primary key, number integer not null default 0)`.execute(db);
  await sql`insert into counters select unnest(${SUBJECTS}::text[])`.execute(db);
  await sql`create table applied (position bigint generated always as identity, subject text, number integer)`.execute(
    db,
  );

  const api = new ToxiproxyApi(toxiproxy);
  const proxies: string[] = [];
  async function proxied(name: string, url: string): Promise<string> {
    const kafka = url.startsWith('kafka') && (await readdressing(host, url, () => port));
    const port: number = await api.createProxy(name, '127.0.0.1:0', kafka || new URL(url).host);
    proxies.push(name);
    return Object.assign(new URL(url), { port }).href;
  }

  const from = startBroker ? await proxied('consumer-broker', target) : target;
  const consumer = keepRunning(host, 'soak-consumer.js', [
    await proxied('consumer-postgres', database),
    from,
  ]);
  const relays: (typeof consumer)[] = [];
  for (const name of ['a', 'b', 'c']) {
    const [postgres, to] = [
      await proxied(`${name}-postgres`, database),
      await proxied(`${name}-out`, target),
    ];
    const flags = ['--postgres', postgres, '--to', to, '--timeout', '1000', '--concurrency', '20'];
    relays.push(
      values.kafka
        ? keepRunning(host, 'soak-relay.js', [postgres, to])
        : keepRunning(host, '../chaos/cli/main.js', ['relay', ...flags]),
    );
  }

  const faults: Record<string, () => unknown> = {
    'relay kills': () => random.pick(relays)!('SIGKILL'),
    'relay pauses past the lease'() {
      const relay = random.pick(relays)!;
      relay('SIGSTOP');
      setTimeout(relay, 2500, 'SIGCONT');
    },
    'consumer kills': () => consumer('SIGKILL'),
    async 'network faults'() {
      const proxy = random.pick(proxies)!;
      await api.addToxic(
        proxy,
        'soak',
        random.pick<Stream>(['upstream', 'downstream'])!,
        random.pick(TOXICS)!,
        1,
      );
      await sleep(FAULT_MS);
      await api.removeToxic(proxy, 'soak');
    },
  };
  const odds = [3, 1, 1, 10].flatMap((weight, index) =>
    Array<string>(weight).fill(Object.keys(faults)[index]!),
  );
  const injected = Object.fromEntries(Object.keys(faults).map((name) => [name, 0]));
  let brokerKills = 0;

  const startedAt = performance.now();
  const producing = produce(db).catch(host.fail);
  const count = async (): Promise<number> =>
    (await sql<{ count: number }>`select count(*)::int from applied`.execute(db)).rows[0]!.count;
  for (
    let [applied, faultAt, movedAt] = [0, 0, startedAt];
    applied < EVENTS && performance.now() - movedAt < PATIENCE_MS;
  ) {
    await sleep(200);
    const now = await count();
    if (Math.floor(now / 10_000) > Math.floor(applied / 10_000)) console.error(`${now} applied`);
    if (now > applied) [applied, movedAt] = [now, performance.now()];
    if (
      killBroker &&
      brokerKills < Math.min(BROKER_KILLS, Math.floor((applied * (BROKER_KILLS + 1)) / EVENTS))
    ) {
      await killBroker();
      [brokerKills, movedAt] = [brokerKills + 1, performance.now()];
    }
    if (applied < faultAt) continue;
    faultAt = applied + EVENTS_PER_FAULT;
    const name = random.pick(odds)!;
    await faults[name]!();
    injected[name]!++;
  }
  await producing;
  // Copies that are still on their way could yet be applied twice.
  for (
    let waited = 0;
    waited < PATIENCE_MS && (await backlog(db)).some(({ waiting }) => waiting > 0);
    waited += 500
  )
    await sleep(500);
  await sleep(3000);

  const { committed, ...wrong } = await judge(db);
  const waiting = (await backlog(db)).reduce((sum, each) => sum + each.waiting, 0);
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.table({
    committed,
    ...wrong,
    'left waiting': waiting,
    ...injected,
    'broker kills': brokerKills,
    seconds,
  });
  return committed === EVENTS &&
    brokerKills === (killBroker ? BROKER_KILLS : 0) &&
    [...Object.values(wrong), waiting].every((count) => count === 0)
    ? 0
    : 1;
});
