import { randomUUID } from 'node:crypto';
import { activityInfo } from '@temporalio/activity';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { sql } from 'kysely';
import { createDatabase, migrate, refusal, sagaActivities } from 'saga-chaos/activity';
import { findProgram } from '../../dist/chaos/servers/install.js';
import { createScratchDatabase } from '../../dist/chaos/servers/postgres.js';
import { TEMPORAL, TEMPORAL_TUNING } from '../../dist/chaos/servers/temporal.js';
import { expect } from 'vitest';
import { fixture } from './cli.ts';
import { sharedPostgres } from './servers.ts';

let runtime;

/** A real worker for the sagas of the fixture, with activities that each test scripts. `through` gives its `db`. */
export async function sagaBed(
  host,
  { workflows = 'library-workflows.ts', activities, through = (db) => db, ...workerOptions } = {},
) {
  runtime ??= Runtime.install({ logger: new DefaultLogger('ERROR') });
  const executable = { type: 'existing-path', path: await findProgram(TEMPORAL, host.say) };
  const env = await TestWorkflowEnvironment.createLocal({
    client: { dataConverter: workerOptions.dataConverter },
    server: {
      executable,
      extraArgs: [...TEMPORAL_TUNING, '--dynamic-config-value=frontend.WorkflowPauseEnabled=true'],
    },
  });
  host.onClose(() => env.teardown());
  const connectionString = await createScratchDatabase(host, await sharedPostgres(host));
  const db = createDatabase({ connectionString, deadlineMs: 60_000 });
  host.onClose(() => db.destroy());
  await migrate(db);

  const workerDb = through(db, connectionString);
  const sagas = new Map();
  const activity = (prefix) => async (input, context) => {
    const { calls, script } = sagas.get(input.id);
    const call = { name: prefix + input.name, input, context, ...activityInfo() };
    calls.push(call);
    const result = await script[call.name]?.(calls.filter(({ name }) => name === call.name).length);
    call.succeeded = true;
    return result === undefined ? `${input.name} done` : result;
  };
  const worker = await Worker.create({
    connection: env.nativeConnection,
    taskQueue: 'test',
    workflowsPath: fixture(workflows),
    activities: { ...sagaActivities(workerDb), ...activities, act: activity(''), undo: activity('undo ') },
    ...workerOptions,
  });
  const running = worker.run();
  host.onClose(() => (worker.shutdown(), running));

  const { client } = env;
  /** `script` maps a call, such as `b` or `undo b`, to what it does, given how often it has been made. */
  async function start(workflow, script = {}, { options, id = randomUUID(), ...startOptions } = {}) {
    const calls = [];
    sagas.set(id, { calls, script });
    const submit = (input = id) =>
      client.workflow.start(workflow, {
        workflowId: id,
        taskQueue: 'test',
        args: [input, options],
        ...startOptions,
      });
    await submit();
    const handle = client.workflow.getHandle(id);
    const record = async () =>
      (await sql`select * from saga_chaos.sagas where workflow_id = ${id}`.execute(db)).rows[0];
    return {
      ...{ id, calls, submit, handle, record },
      names: () => calls.map(({ name }) => name),
      status: () => expect.poll(async () => (await record())?.status),
      loseRecord: () => sql`delete from saga_chaos.sagas where workflow_id = ${id}`.execute(db),
      resetPoints: () => resetPoints(client, handle),
    };
  }
  return { client, db, workerDb, start };
}

/** Functions that each reset the saga to one workflow task of its current run. */
async function resetPoints(client, handle) {
  const { workflowId, runId } = await handle.describe();
  const tasks = (await handle.fetchHistory()).events.filter(
    (event) => event.workflowTaskCompletedEventAttributes,
  );
  return tasks.map(
    ({ eventId }) =>
      () =>
        client.workflowService.resetWorkflowExecution({
          namespace: 'default',
          workflowExecution: { workflowId, runId },
          workflowTaskFinishEventId: eventId,
          requestId: randomUUID(),
        }),
  );
}

export const refuse = () => Promise.reject(refusal('no'));

/** A script that acts on the first call only. */
export const first = (act) => (count) => (count === 1 ? act() : undefined);

/** A call that waits until the test lets it go. */
export function gate() {
  let open, arrive;
  const opened = new Promise((resolve) => (open = resolve));
  const reached = new Promise((resolve) => (arrive = resolve));
  return { open, reached, wait: () => (arrive(), opened) };
}
