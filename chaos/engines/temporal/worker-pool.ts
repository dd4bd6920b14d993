import { join } from 'node:path';
import pLimit from 'p-limit';
import type { LimitFunction } from 'p-limit';
import type { AttemptInfo } from '../../core/attempt.js';
import type { Host } from '../../core/host.js';
import { authorityOf } from '../../network/address.js';
import { addressesIn } from '../../network/addresses-in-text.js';
import type { Network } from '../../network/network.js';
import type { SagaObserver } from '../../trial/engine.js';
import type { Copy, FreshData } from '../../trial/stores/fresh-data.js';
import { failTrial } from '../../trial/trial-error.js';
import type { AttemptRef, SimulatedReport, WorkerSetup } from '../../worker/rpc.js';
import { WorkerProcess, type Listener } from '../../worker/worker-process.js';

export interface PooledSaga {
  id: string;
  worker: WorkerProcess;
  observer: SagaObserver;
  /** The ids of its workflows, the saga's own first. */
  workflows: Set<string>;
  /** Adds what only the engine knows of an attempt. */
  describe?(info: AttemptInfo): AttemptInfo;
  workerExited?(): void;
}

/** For workers that take their tasks from the simulator. */
export interface TaskListener {
  taskReport(worker: WorkerProcess, kind: SimulatedReport, bytes: Uint8Array): void;
  exited(worker: WorkerProcess): void;
}

export interface PoolOptions {
  host: Host;
  network: Network;
  mostAlone: number;
  data?: FreshData;
}

/** One worker that most trials share, and a few that each run one trial at a time. */
export class WorkerPool {
  readonly shared: WorkerProcess;
  /** The sagas under way, by their trials' identities. */
  readonly sagas = new Map<string, PooledSaga>();

  private readonly allShared: WorkerProcess[] = [];
  private readonly idle: WorkerProcess[] = [];
  private readonly limit: LimitFunction;
  private created = 0;

  constructor(
    private readonly options: PoolOptions,
    private readonly setup: WorkerSetup,
    private readonly others: Pick<Listener, 'refused' | 'unfaulted' | 'searchAttributes'>,
    private readonly tasks?: TaskListener,
  ) {
    this.limit = pLimit(options.mostAlone);
    this.shared = this.sharedAt(0);
  }

  /** Further shared workers come about as they are asked for. */
  sharedAt(index: number): WorkerProcess {
    return (this.allShared[index] ??= this.create(false));
  }

  sharedAfter(worker: WorkerProcess): WorkerProcess {
    return this.sharedAt(this.allShared.indexOf(worker) + 1);
  }

  async use<T>(alone: boolean, work: (worker: WorkerProcess) => Promise<T>): Promise<T> {
    const started = async (worker: WorkerProcess): Promise<T> => (await worker.start(), work(worker));
    if (!alone) return started(this.shared);
    const { data } = this.options;
    return this.limit(async () => {
      const worker =
        this.idle.pop() ??
        (data?.onCopies ? await data.withCopy((world) => this.create(true, world)) : this.create(true));
      return started(worker).finally(() => this.idle.push(worker));
    });
  }

  /** `world` is given if it has stores of its own. */
  private create(alone: boolean, world?: Copy['world']): WorkerProcess {
    const { host, network } = this.options;
    const own = world && {
      env: world.env,
      hosts: [...this.setup.hosts, ...addressesIn(world.redisUrl).map(authorityOf)],
      context: { ...this.setup.context, databaseUrl: world.databaseUrl, redisUrl: world.redisUrl },
    };
    const taskQueue = `${this.setup.taskQueue}-${this.created++}`;
    const worker = new WorkerProcess({
      setup: { ...this.setup, ...own, taskQueue },
      network,
      logFile: join(host.logFolder, `worker-${taskQueue}.log`),
      alone,
      listener: (worker) => this.listener(worker),
      fail: host.fail,
    });
    host.onClose(() => worker.stop());
    return worker;
  }

  /** Routes a worker's reports to their trials. Those of a trial that is over, or has left it, are dropped. */
  private listener(worker: WorkerProcess): Listener {
    const { host } = this.options;
    const sagaOf = (trial = ''): PooledSaga | undefined => {
      const saga = this.sagas.get(trial);
      return saga?.worker === worker ? saga : undefined;
    };
    const of = (ref?: AttemptRef): SagaObserver | undefined => sagaOf(ref?.trial)?.observer;
    const own = (): PooledSaga[] => [...this.sagas.values()].filter((saga) => saga.worker === worker);
    // A workflow that something else starts for a trial, as a reconciler does, is known by its id.
    const ownerOf = ({
      trial,
      workflowId,
    }: Pick<AttemptInfo, 'trial' | 'workflowId'>): PooledSaga | undefined =>
      trial ? sagaOf(trial) : own().find(({ id }) => workflowId.includes(id));
    const crashed = (ref: AttemptRef | undefined, error: string): void => {
      const culprit = of(ref) ?? (worker.alone && !ref ? own()[0]?.observer : undefined);
      if (culprit) return culprit.recorder.add({ type: 'worker-crashed', error });
      // It comes of an attempt that was cut off when its trial left.
      if (ref && this.sagas.has(ref.trial)) return;
      // Any of them may be to blame. Each is tried again on a worker of its own.
      for (const { observer } of own())
        observer.recorder.add({ type: 'disturbed', reason: `its worker crashed: ${error}` });
    };

    /** After an error the worker goes on as for a trial that is over. */
    const ask = async <T>(
      observer: SagaObserver | undefined,
      question: (observer: SagaObserver) => Promise<T>,
    ): Promise<T | undefined> =>
      observer &&
      (await question(observer).catch((error: unknown) => failTrial(observer.recorder, error, host.fail)));

    return {
      attemptStarted: async (info) => {
        const saga = ownerOf(info);
        saga?.workflows.add(info.workflowId);
        return (
          (await ask(saga?.observer, (trial) => trial.attemptStarted(saga!.describe?.(info) ?? info))) ?? null
        );
      },
      attemptRan: (...report) => ask(of(report[0]), (trial) => trial.attemptRan(...report)),
      attemptEnded: (...report) => ask(of(report[0]), (trial) => trial.attemptEnded(...report)),
      callStarted: (...report) => ask(of(report[0]), (trial) => trial.callStarted(...report)),
      callConnected: (...report) => ask(of(report[0]), (trial) => trial.callConnected(...report)),
      callEnded: (...report) => of(report[0])?.callEnded(...report) ?? false,
      callTraced: (...report) => of(report[0])?.callTraced(...report),
      heartbeat: (...report) => of(report[0])?.heartbeat(...report),
      runChanged: (run, change) => ownerOf(run)?.observer.runChanged(run, change),
      ...this.others,
      secret: (value) => host.secrets?.add(value),
      environment: (variables) => host.secrets?.addSettings(variables),
      leaked: (ref, { activity, what }) => of(ref)?.recorder.add({ type: 'leak', activity, what }),
      usedTemporal: (ref) =>
        of(ref)?.recorder.add({ type: 'disturbed', reason: 'an activity calls Temporal' }),
      taskReport: (kind, bytes) => this.tasks?.taskReport(worker, kind, bytes),
      crashed,
      exited: (crash) => {
        if (crash) crashed(undefined, crash);
        this.tasks?.exited(worker);
        for (const saga of own()) {
          saga.workerExited?.();
          saga.observer.workerExited();
        }
      },
    };
  }
}
