import { hash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { cpuMs } from '../../core/cpu-time.js';
import type { Fault, Plan } from '../../core/plan.js';
import { versions } from '../../store/versions.js';
import type { Engine } from '../../trial/engine.js';
import type { SimulatedReport } from '../../worker/rpc.js';
import { SIMULATED_SDKS } from '../../worker/sdk-internals.js';
import type { WorkerProcess } from '../../worker/worker-process.js';
import type { WorkerPool } from '../temporal/worker-pool.js';
import { Dispatcher } from './dispatcher.js';
import { SimulatedSaga, type SimulatorParts } from './simulated-saga.js';
import { SimulatedWorker } from './simulated-worker.js';

/** A reset needs a history. A full pool needs a process of its own and real time, so nothing would be gained. */
const KINDS_FOR_TEMPORAL = ['reset', 'pool-exhaustion'];
/** The same way through a workflow replays the same, unless the workflow reads something that varies. */
const REPLAYS_OF_A_PATH = 4;
/** The harness's own process can keep about this many busy. */
const MOST_WORKERS = 4;

/** The attempt would run on in a process that is spared, and its `finally` would clean up what a kill leaves behind. */
function killsMidway({ kind, at }: Fault): boolean {
  return at.call !== undefined && ['worker-kill', 'heartbeat-kill'].includes(kind);
}

export function canSimulate({ recorded, faults }: Plan): boolean {
  return !recorded && !faults.some((fault) => KINDS_FOR_TEMPORAL.includes(fault.kind) || killsMidway(fault));
}

/** Says why, if the simulator cannot be trusted with this version of the SDK. */
export function unsupportedSdk(version = versions().temporalSdk): string | undefined {
  const [major, minor] = version.split('.').map(Number) as [number, number];
  const { oldest, newest } = SIMULATED_SDKS;
  return major === 1 && minor >= oldest && minor <= newest
    ? undefined
    : `it knows Temporal's SDK from 1.${oldest} to 1.${newest}, and this is ${version}`;
}

/** The worker processes' reports, each to the dispatcher that sent its task. */
export class Dispatchers {
  private readonly all = new Map<WorkerProcess, Dispatcher>();

  readonly of = (process: WorkerProcess): Dispatcher => {
    if (!this.all.has(process)) this.all.set(process, new Dispatcher(process));
    return this.all.get(process)!;
  };

  readonly listener = {
    taskReport: (process: WorkerProcess, kind: SimulatedReport, bytes: Uint8Array): void =>
      this.of(process).report(kind, bytes),
    exited: (process: WorkerProcess): void => this.of(process).clear(),
  };
}

export interface Simulator extends Engine<SimulatedWorker> {
  /** Resolves once each of its workers has answered, to the most CPU time that one of them or this process has used. */
  ping(): Promise<number>;
}

/**
 * Runs sagas in the SDK's own worker, with the server replaced. Its workflows bear the task queue of the Temporal
 * engine's worker, which so gets whatever is started for a trial that is over.
 */
export function simulatedEngine(
  pool: WorkerPool,
  taskQueue: string,
  given: Omit<SimulatorParts, 'pool' | 'shouldReplay'>,
): Simulator {
  const replays = new Map<string, number>();
  function shouldReplay(path: string): boolean {
    const key = hash('sha1', path);
    return replays.set(key, (replays.get(key) ?? 0) + 1).get(key)! <= REPLAYS_OF_A_PATH;
  }
  const parts = { ...given, pool, shouldReplay };
  const homes = Array.from(
    { length: Math.max(1, Math.min(availableParallelism() - 1, MOST_WORKERS)) },
    (_, index) => pool.sharedAt(index),
  );
  let lent = 0;

  return {
    name: 'simulated',
    ping: async () => Math.max(...(await Promise.all(homes.map((process) => process.cpuMs()))), cpuMs()),
    async withWorker(alone, work) {
      const use = (process: WorkerProcess): ReturnType<typeof work> =>
        work(new SimulatedWorker(process, taskQueue, (earlier) => pool.sharedAfter(earlier)));
      if (alone) return pool.use(true, use);
      const process = homes[lent++ % homes.length]!;
      await process.start();
      return use(process);
    },
    saga: (id, worker, observer) => new SimulatedSaga(parts, id, worker, observer),
  };
}
