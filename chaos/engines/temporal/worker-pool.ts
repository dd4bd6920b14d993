import { join } from 'node:path';
import pLimit from 'p-limit';
import type { LimitFunction } from 'p-limit';
import type { Host } from '../../core/host.js';
import type { Network } from '../../network/network.js';
import type { LiveTrial } from '../../trial/live-trial.js';
import type { AttemptRef, WorkerSetup } from '../../worker/rpc.js';
import { WorkerProcess, type Listener } from '../../worker/worker-process.js';

/** One worker that most trials share, and a few that each run one trial at a time. */
export class Workers {
  readonly shared: WorkerProcess;
  /** The trials under way, by identity. */
  readonly trials = new Map<string, LiveTrial>();

  private readonly idle: WorkerProcess[] = [];
  private readonly limit: LimitFunction;
  private created = 0;

  constructor(
    private readonly host: Host,
    private readonly network: Network,
    private readonly setup: WorkerSetup,
    mostAlone: number,
    private readonly refusedHosts: Set<string>,
  ) {
    this.limit = pLimit(mostAlone);
    this.shared = this.create(false);
  }

  async use<T>(alone: boolean, work: (worker: WorkerProcess) => Promise<T>): Promise<T> {
    const started = async (worker: WorkerProcess): Promise<T> => (await worker.start(), work(worker));
    if (!alone) return started(this.shared);
    return this.limit(() => {
      const worker = this.idle.pop() ?? this.create(true);
      return started(worker).finally(() => this.idle.push(worker));
    });
  }

  private create(alone: boolean): WorkerProcess {
    const taskQueue = `${this.setup.taskQueue}-${this.created++}`;
    const worker = new WorkerProcess({
      setup: { ...this.setup, taskQueue },
      network: this.network,
      logFile: join(this.host.logFolder, `worker-${taskQueue}.log`),
      alone,
      listener: (worker) => this.listener(worker),
      fail: this.host.fail,
    });
    this.host.onClose(() => worker.stop());
    return worker;
  }

  /** Routes a worker's reports to their trials. Those of a trial that is over are dropped. */
  private listener(worker: WorkerProcess): Listener {
    const of = (ref: AttemptRef | undefined): LiveTrial | undefined => ref && this.trials.get(ref.trial);
    const own = (): LiveTrial[] =>
      [...this.trials.values()].filter(({ setting }) => setting.worker === worker);
    const crashed = (ref: AttemptRef | undefined, error: string): void => {
      const culprit = of(ref) ?? (worker.alone && !ref ? own()[0] : undefined);
      if (culprit) return culprit.recorder.add({ type: 'worker-crashed', error });
      // Any of them may be to blame. Each is tried again on a worker of its own.
      for (const { recorder } of own())
        recorder.add({ type: 'disturbed', reason: `its worker crashed: ${error}` });
    };

    return {
      attemptStarted: async (info) => {
        // A workflow that something else starts for a trial, as a reconciler does, is known by its id.
        const trial = own().find(({ setting: { id } }) =>
          info.trial ? id === info.trial : info.workflowId.includes(id),
        );
        return trial ? await trial.attemptStarted(info) : null;
      },
      attemptRan: async (ref, ran) => await of(ref)?.attemptRan(ref.id, ran),
      refused: (host) => void this.refusedHosts.add(host),
      secret: (value) => this.host.secret?.(value),
      attemptEnded: async (ref, ...ending) => await of(ref)?.attemptEnded(ref.id, ...ending),
      callStarted: async (ref, call) => await of(ref)?.callStarted(ref.id, call),
      callConnected: async (ref, call) => await of(ref)?.callConnected(call),
      callEnded: (ref, call, error) => of(ref)?.callEnded(call, error) ?? false,
      callTraced: (ref, call, trace) => of(ref)?.callTraced(call, trace),
      leaked: (ref, { activity, what }) => of(ref)?.recorder.add({ type: 'leak', activity, what }),
      crashed,
      exited(crash) {
        if (crash) crashed(undefined, crash);
        for (const trial of own()) trial.workerExited();
      },
    };
  }
}
