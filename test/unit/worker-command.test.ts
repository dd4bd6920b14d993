import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import { describe, expect, test } from 'vitest';
import { replaceAddresses } from '../../dist/chaos/network/addresses-in-text.js';
import { Callers } from '../../dist/chaos/engines/command/dependencies/callers.js';
import { fromMs, msOf } from '../../dist/chaos/engines/command/messages.js';
import { projectSources } from '../../dist/chaos/engines/command/project-sources.js';
import { shortenWaits } from '../../dist/chaos/engines/command/shorten-waits.js';
import { SkippedTime } from '../../dist/chaos/engines/command/skipped-time.js';
import { WorkflowRun } from '../../dist/chaos/engines/command/workflow-run.js';
import { loadSuite } from '../../dist/chaos/run/load-suite.js';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();

test.each([
  ['http://localhost:4010/v1?a=b', 'http://proxy:1/v1?a=b'],
  ['https://api.example.com/v1', 'http://proxy:1/v1'],
  ['postgresql+psycopg://u:p%40@127.0.0.1:5433/db', 'postgresql+psycopg://u:p%40@proxy:1/db'],
  ['jdbc:postgresql://db/shop', 'jdbc:postgresql://proxy:1/shop'],
  ['a.example:9092,[::1]:9093', 'proxy:1,proxy:1'],
  ['dns:///localhost:50051', 'dns:///proxy:1'],
  ['12:30', '12:30'],
  ['Say hello: 3 times', 'Say hello: 3 times'],
])('the addresses in %s are replaced', async (value, expected) => {
  expect(await replaceAddresses(value, async () => ({ host: 'proxy', port: 1 }))).toBe(expected);
});

test('a total time-out becomes a count of attempts, and only the named activity is hurried', () => {
  const schedule = (name) => ({
    activityType: { name },
    scheduleToCloseTimeout: fromMs(10_000),
    retryPolicy: {},
  });
  const request = { timeoutsMs: { pay: 2000 }, outages: [] };
  const [ship, pay, real] = [schedule('ship'), schedule('pay'), schedule('ship')];
  // Attempts start at 0, 1, 3 and 7 s.
  expect(shortenWaits(ship, request).maximumAttempts).toBe(4);
  expect([msOf(ship.startToCloseTimeout), msOf(ship.retryPolicy.initialInterval)]).toEqual([10_000, 50]);
  expect(shortenWaits(pay, request)).toMatchObject({ maximumAttempts: 4, timeoutSavedMs: 8000 });
  expect([ship, pay].map(({ retryPolicy }) => retryPolicy.nonRetryableErrorTypes)).toEqual([
    [],
    ['TemporalTimeout:StartToClose'],
  ]);
  shortenWaits(real, undefined);
  expect(real).toEqual(schedule('ship'));
});

describe('a skipped timer', () => {
  const event = (eventId, more) => ({ eventId, eventTime: fromMs(1000 * eventId), ...more });
  const skip = (eventId, meant) =>
    event(eventId, {
      workflowExecutionSignaledEventAttributes: {
        signalName: 'sagaChaosSkip',
        input: {
          payloads: [defaultPayloadConverter.toPayload({ eventId: meant, timerId: '1', startedEventId: 5 })],
        },
      },
    });
  const fired = (eventId) =>
    event(eventId, { timerFiredEventAttributes: { timerId: '1', startedEventId: 5 } });

  test('fires once, and moves the clock only for later events, in a replay too', () => {
    const time = new SkippedTime();
    const run = new WorkflowRun('w', time);
    run.read([event(5)]);
    time.advance(60_000);
    const seen = run.read([event(5), skip(6, 6), fired(7)]);
    expect(seen.map(({ eventTime }) => msOf(eventTime))).toEqual([5000, 66_000, 67_000]);
    expect(seen.slice(1)).toMatchObject([
      { timerFiredEventAttributes: { timerId: '1' } },
      { workerMayIgnore: true },
    ]);
  });

  test('does not fire if the workflow moved on before the signal came', () => {
    const seen = new WorkflowRun('w', new SkippedTime()).read([skip(7, 6), fired(8)]);
    expect(seen.map((each) => Boolean(each.timerFiredEventAttributes))).toEqual([false, true]);
  });
});

describe('a call', () => {
  const [A, B] = ['taaaaaaaaaaaa', 'tbbbbbbbbbbbb'];
  function setting(running, { overdue = false, outside = [] } = {}) {
    const heard = [];
    const trials = Object.entries(running).map(([id, activities]) => ({
      id,
      running: new Set(
        activities.map((activity) => ({
          ...{ ref: activity, input: '', calls: [], openCalls: 0, isOverdue: () => overdue },
          info: { activity, scheduling: activity },
        })),
      ),
      observer: {
        callStarted: async (ref) => (heard.push(`${id} ${ref}`), { id: 0 }),
        recorder: { add: ({ type }) => heard.push(`${id} ${type}`) },
      },
    }));
    const all = new Map(trials.map((trial) => [trial.id, trial]));
    const callers = new Callers(
      all,
      {
        knownCalls: new Map([
          ['pay', new Set(['POST /pay'])],
          ['ship', new Set(['POST /ship'])],
        ]),
        anonymous: () => heard.push('anonymous'),
        note: (text) => heard.push(text),
      },
      () => false,
    );
    // These came from a trial that ran no attempt.
    const idle = { id: 'tcccccccccccc', running: new Set() };
    all.set(idle.id, idle);
    for (const name of outside)
      void callers.start({ text: idle.id, service: '', describe: () => ({ name }) });
    heard.length = 0;
    return async (text, name = 'POST /pay') => {
      await callers.start({ text, service: 'SHOP_URL', describe: () => ({ name }) });
      return heard.splice(0);
    };
  }

  test('belongs to the trial whose identity it carries, and to the activity that is known to make it', async () => {
    const call = setting({ [A]: ['pay'], [B]: ['pay', 'ship'] });
    expect(await call(`/pay/${A}`)).toEqual([`${A} pay`]);
    expect(await call(`{"id":"${B}"}`)).toEqual([`${B} pay`]);
    expect(await call(B, 'POST /ship')).toEqual([`${B} ship`]);
  });

  test('with no identity is not guessed at: each trial that may have made it is run again alone', async () => {
    expect(await setting({ [A]: ['pay'], [B]: ['pay'] })('/pay')).toEqual([
      'anonymous',
      `${A} disturbed`,
      `${B} disturbed`,
    ]);
    expect(await setting({ [A]: ['pay'] })('/pay')).toEqual(['anonymous', `${A} pay`]);
  });

  test("such as a local activity makes is not laid on an overdue attempt, unless it may be that one's own", async () => {
    const outside = ['POST /status', 'POST /pay'];
    const call = setting({ [A]: ['pay'] }, { overdue: true, outside });
    expect(await call(A, 'POST /status')).toEqual([]);
    expect(await call(A, 'POST /pay')).toEqual([`${A} pay`]);
    expect(await call(A, 'POST /refund')).toEqual([`${A} pay`]);
    expect(await setting({ [A]: ['pay'] }, { outside })(A, 'POST /status')).toEqual([`${A} pay`]);
  });

  test('that no activity can have made is named in the summary', async () => {
    expect(await setting({ [A]: [] })(A)).toEqual([expect.stringContaining('SHOP_URL')]);
  });
});

test("a finding gets its line in the workflow, and advice in its SDK's terms", () => {
  mkdirSync(join(folder, 'go'));
  writeFileSync(
    join(folder, 'go/saga.go'),
    'package saga\nfunc Trip(ctx workflow.Context) {\n\t// Pay first\n\trun(ctx, Pay)\n}',
  );
  const sources = projectSources(join(folder, 'go'), 'Trip', 'temporal-go');
  expect([sources.declaration('Pay'), sources.declaration('Ship')]).toEqual([
    join(folder, 'go/saga.go:4'),
    undefined,
  ]);
  expect(sources.inOwnTerms('Use CancellationScope.nonCancellable().')).toContain('NewDisconnectedContext');
});

test.each([
  ['neither', {}, 'Give workflowsPath or workerCommand'],
  ['both', { workflowsPath: 'a.ts', workerCommand: { command: 'w', taskQueue: 'q' } }, 'takes the place of'],
  ['no-queue', { workerCommand: { command: 'w' } }, 'workerCommand.taskQueue'],
  [
    'plugins',
    { workerCommand: { command: 'w', taskQueue: 'q' }, worker: { plugins: [] } },
    'only dataConverter',
  ],
])('a suite with a wrong worker is refused: %s', async (name, keys, message) => {
  const file = join(folder, `${name}.mjs`);
  writeFileSync(
    file,
    `export default { workflow: 'w', input: () => [], steps: { a: null }, ...${JSON.stringify(keys)} };`,
  );
  await expect(loadSuite(file)).rejects.toThrow(message);
});
