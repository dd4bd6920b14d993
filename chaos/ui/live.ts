import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { suiteInput, TRIAL_IDS, type Plan } from '../core/plan.js';
import { printable } from '../core/printable.js';
import { unique } from '../core/unique.js';
import { serveTemporal } from '../engines/command/grpc-server.js';
import { unlessGone } from '../engines/temporal/unless-gone.js';
import { resetTo } from '../engines/temporal/workflow-control.js';
import type { CleanUps } from '../run/clean-ups.js';
import { startEnvironment } from '../run/environment.js';
import { findSaga, type FoundSaga } from '../run/find-saga.js';
import { startServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { argsOf } from '../trial/recorded-input.js';
import { ResetGate } from './reset-gate.js';
import { BEFORE_A_RESET, resetNotice, type Reset } from './resets.js';
import { unrestored } from './unrestored.js';

const FAULTLESS = fileURLToPath(new URL('../engines/temporal/sandbox/faultless.js', import.meta.url));

interface Live {
  host: Host;
  cleanUps: CleanUps;
  /** That of the server which has the run's database. */
  address: string;
  suite: LoadedSuite;
  run: FoundSaga;
  unconfined?: boolean;
}

/** Those of all the trials of the chosen one's suite. */
export function queuesOf({ report, found }: FoundSaga): string[] {
  const alike = [...report.trials, ...report.skipped].filter(
    ({ suite, namespace }) => suite === found.suite && namespace === found.namespace,
  );
  return unique(alike.map(({ taskQueue }) => taskQueue));
}

/** A trial ends its parked saga. A reset to its last step parks it again. Returns the new run's id. */
async function revive(client: Client, workflowId: string): Promise<string> {
  const workflow = client.workflow.getHandle(workflowId);
  const { events } = await workflow.fetchHistory();
  const task = events!.findLast((event) => event.workflowTaskCompletedEventAttributes);
  const reason = 'saga-chaos ui: parked, as its trial left it';
  await resetTo(client, await workflow.describe(), task!.eventId, reason);
  return (await workflow.describe()).runId;
}

function withoutFaultLabels(suite: LoadedSuite): LoadedSuite {
  const { worker } = suite.definition;
  const workflowModules = [...(worker?.interceptors?.workflowModules ?? []), FAULTLESS];
  const interceptors = { ...worker?.interceptors, workflowModules };
  return { ...suite, definition: { ...suite.definition, worker: { ...worker, interceptors } } };
}

/** The plan that a workflow was started for. Only a saga's own has nothing but its trial's identity for an id. */
function planOf(workflowId: string, folder: string): Plan | undefined {
  if (workflowId.match(TRIAL_IDS)?.[0] !== workflowId) return undefined;
  try {
    return findSaga(workflowId, folder).found.plan;
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/** Runs the suite's services, and a worker with no faults, anew for each reset. Returns what to know before making one. */
export async function goLive({ host, cleanUps, address, suite, run, unconfined }: Live): Promise<string[]> {
  const { namespace, parked } = run.found;
  const client = new Client({ connection: await Connection.connect({ address }), namespace });
  const gate = new ResetGate(client, prepare);
  const proxy = await serveTemporal(0, gate.handle, host.fail);
  host.onClose(() => proxy.close());
  const temporal = `127.0.0.1:${proxy.port}`;
  const connection = await Connection.connect({ address: temporal });
  const servers = await startServers(host, { temporal, namespace, unconfined }, !!suite.definition.postgres);
  const mark = cleanUps.mark();
  let startedFor: string;

  /** Gives the state in which that saga's trial began. Returns what differs from that. */
  async function start(workflowId: string, plan?: Plan): Promise<string[]> {
    gate.dropWorker();
    await cleanUps.run(mark);
    const options = { connection, moreQueues: queuesOf(run), mostAlone: 1, realWaits: true };
    const { suite: running } = await startEnvironment(host, servers, withoutFaultLabels(suite), options);
    startedFor = workflowId;
    if (!plan) return [];
    if (!suite.inputs[suiteInput(plan)])
      return [
        `The suite no longer has the input "${suiteInput(plan)}", so no data is set up for ${workflowId}.`,
      ];
    // Making these may also set up the trial's data.
    const args = await argsOf(running, plan, workflowId);
    await running.signalArgs(workflowId);
    return unrestored(client, suite.definition, workflowId, args);
  }

  async function prepare(reset: Reset): Promise<void> {
    const { workflowId, runId, kept } = reset;
    const plan = planOf(workflowId, run.folder);
    const others = [...gate.served].filter((each) => each !== workflowId);
    const isReady = gate.served.size === 0 && startedFor === workflowId;
    if (!isReady) host.say(printable(`\nStarting the worker and services anew for ${workflowId}.`));
    const lacks = isReady ? [] : await start(workflowId, plan);
    if (plan && kept.length === 0) {
      gate.hideEarlierRuns(runId);
      for (const other of others)
        await unlessGone(
          client.workflow.getHandle(other).terminate('saga-chaos ui: its services were started anew'),
        );
    }
    host.say(['', resetNotice(reset, plan !== undefined), ...lacks].map(printable).join('\n'));
  }

  return gate.whileShut(async () => {
    const lacks = await start(run.found.workflowId, run.found.plan);
    if (!parked) return [...BEFORE_A_RESET, ...lacks];
    gate.admit(await revive(client, parked));
    return [
      ...BEFORE_A_RESET,
      ...lacks,
      `${parked} is parked again, so that you can query and resolve it. The services lack its earlier steps.`,
    ];
  });
}
