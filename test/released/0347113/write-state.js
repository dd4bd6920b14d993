// Writes database.sql and the histories of plain workers. It runs on 0347113 only: see ../README.md.
import { Buffer } from 'node:buffer';
import { mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { activityInfo } from '@temporalio/activity';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { execa } from 'execa';
import { sql } from 'kysely';
import { z } from 'zod';
import {
  addToOutbox,
  backlog,
  migrateKinesis,
  refusal,
  startInbox,
  startKinesisConsumer,
  startRelay,
} from './dist/activities/index.js';
import { historyToJSON } from './dist/chaos/store/history-json.js';
import { CleanUps } from './dist/chaos/run/clean-ups.js';
import { startKinesis } from './dist/chaos/servers/kinesis.js';
import { createScratchDatabase, startPostgres } from './dist/chaos/servers/postgres.js';
import { startTemporal } from './dist/chaos/servers/temporal.js';
import lead from './dist/suites/lead.js';
import order from './dist/suites/order.js';
import { kinesisAt } from './dist/suites/shop/kinesis-client.js';
import { resolveSaga } from './dist/workflows/index.js';

for (const folder of ['out/histories', 'logs']) mkdirSync(folder, { recursive: true });
Runtime.install({ logger: new DefaultLogger('ERROR') });
const cleanUps = new CleanUps(console.error);
const host = { logFolder: 'logs', say: console.error, onClose: cleanUps.add, fail: console.error };
const { address } = await startTemporal(host);
const postgres = await startPostgres(host);
const client = new Client({ connection: await Connection.connect({ address }) });
const never = new Promise(() => {});

async function until(holds) {
  while (!(await holds())) await sleep(100);
}

/** What a workflow's activity does in place of its work. */
const instead = {};

async function serve(suite, taskQueue) {
  const databaseUrl = await createScratchDatabase(host, postgres);
  const world = await suite.setup({ databaseUrl, client });
  const activities = Object.entries(suite.activities({ databaseUrl, config: world.config })).map(
    ([name, work]) => [
      name,
      (...args) => {
        const { workflowExecution, activityType } = activityInfo();
        return (instead[workflowExecution.workflowId]?.[activityType] ?? work)(...args);
      },
    ],
  );
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue,
    workflowsPath: suite.workflowsPath.pathname,
    activities: Object.fromEntries(activities),
  });
  void worker.run();
  const start = (workflowId, input, changes) => {
    instead[workflowId] = changes;
    const args = suite.inputs[input].args(workflowId);
    return client.workflow.start(suite.workflow, { workflowId, taskQueue, args });
  };
  /** Starts a workflow, and resolves once it is in that activity, which never ends. */
  const hold = (workflowId, input, activity) =>
    new Promise((reached) => void start(workflowId, input, { [activity]: () => (reached(), never) }));
  return { databaseUrl, db: world.db, start, hold };
}

async function save(id) {
  const history = await client.workflow.getHandle(id).fetchHistory();
  writeFileSync(resolve('out/histories', `${id}.json.gz`), gzipSync(historyToJSON(history)));
}

const leads = await serve(lead, 'leads');
await (await leads.start('lead-notified', 'success')).result();
await save('lead-notified');
await leads.hold('lead-open', 'success', 'score.model');
await save('lead-open');

const { databaseUrl, db, start, hold } = await serve(order, 'test');
async function park(id) {
  const saga = await start(id, 'declined', { 'reserve.undo': () => Promise.reject(refusal('It is locked')) });
  await until(() => order.parked(id, { db }));
  await sleep(1000);
  return saga;
}
await (await start('order-completed', 'success')).result();
await save('order-completed');
const resolved = await park('order-resolved');
delete instead['order-resolved'];
await resolved.executeUpdate(resolveSaga, { args: ['retry'] });
await resolved.result();
await save('order-resolved');
await park('order-parked');
await save('order-parked');

// One event for each state of the outbox and the inbox. A subject is named for its fate.
const add = (subject, n) =>
  db
    .transaction()
    .execute((transaction) =>
      addToOutbox(
        transaction,
        { key: `${subject}-${n}` },
        { source: 'test', type: 'counted', subject, data: { n } },
      ),
    );
const quiet = { intervalMs: 50, onError() {} };
const inbox = startInbox({
  ...{
    db,
    consumer: 'test',
    schemas: { counted: z.object({ n: z.int() }) },
    ignoreOtherTypes: true,
    ...quiet,
  },
  async handle({ subject, data }) {
    if (subject === 'unapplied' && data.n === 1) throw refusal('The handler said no');
    if (subject === 'retried') throw new Error('The handler is busy');
  },
});

// Two events come through Kinesis, and their ids are then pruned.
const kinesis = kinesisAt(await startKinesis(host, { events: 2 }));
for (const n of [1, 2]) {
  const event = { specversion: '1.0', id: `pruned-${n}`, source: 'test', type: 'counted', subject: 'pruned' };
  const text = JSON.stringify({ ...event, subjectsequence: n, data: { n } });
  await kinesis.putRecord({ StreamName: 'events', PartitionKey: 'pruned', Data: Buffer.from(text) });
}
await migrateKinesis(db);
const consumer = startKinesisConsumer({ kinesis, db, consumer: 'test', inbox, ...quiet });
await until(
  async () =>
    (await sql`select from saga_chaos.inbox where subject = 'pruned'`.execute(db)).rows.length === 2,
);
await consumer.stop();
await sql`select saga_chaos.inbox_prune('test', true, '0', 10)`.execute(db);

async function publish(event) {
  if (event.subject === 'unsent') throw refusal('The receiver said no');
  if (event.subject === 'failing') throw new Error('The receiver is down');
  await inbox.receive(JSON.stringify(event));
}
for (const subject of ['applied', 'unapplied', 'retried', 'unsent', 'failing'])
  for (const n of [1, 2]) await add(subject, n);
const relay = startRelay({ database: databaseUrl, to: { publish }, ...quiet });
await until(async () => (await backlog(db)).map(({ waiting }) => waiting).join() === '4,4');
await relay.stop();
await inbox.stop();
await add('applied', 3);

await Promise.all([
  hold('order-mid-step', 'success', 'ship.label').then(() => save('order-mid-step')),
  hold('order-mid-compensation', 'undeliverable', 'pay.undo').then(() => save('order-mid-compensation')),
]);

// These two are the shop's, not the library's.
await sql`drop index saga_chaos.inbox_waiting_subject_idx, saga_chaos.outbox_stream_idx`.execute(db);
const flags = ['--schema=saga_chaos*', '--column-inserts', '--no-owner', '--no-privileges'];
const { stdout } = await execa('pg_dump', [...flags, databaseUrl]);
// Only psql knows the lines that begin with a backslash.
const plain = stdout.replace(/^(\\|--).*\n/gm, '').replace(/\n{3,}/g, '\n\n');
writeFileSync('out/database.sql', `${plain.trim()}\n`);

// The workers are still in their activities, and hear that their servers are gone.
process.on('uncaughtException', () => {});
await cleanUps.run();
process.exit(0);
