import type { AttemptInfo } from '../../core/attempt.js';
import { entriesOf } from '../../core/journal.js';
import { sameAttempt } from '../../core/plan.js';
import { TRIAL_KEY, type TrialMemo } from '../../core/trial-memo.js';
import { deferred, within } from '../../core/wait.js';
import type { RunningSuite } from '../../suite/running-suite.js';
import type {
  LiveAttempt,
  Rest,
  RestChecks,
  Saga,
  SagaClock,
  SagaObserver,
  SagaRequest,
} from '../../trial/engine.js';
import { failTrial } from '../../trial/trial-error.js';
import type { WorkerProcess } from '../../worker/worker-process.js';
import type { PooledSaga, WorkerPool } from '../temporal/worker-pool.js';
import { TemporalWorkflow } from '../temporal/workflow-control.js';
import { awaitRest } from './await-rest.js';
import type { Dispatcher } from './dispatcher.js';
import { pathOf } from './replay.js';
import type { Route, Router } from './router.js';
import type { SimulatedWorker, WorkerUser } from './simulated-worker.js';
import type { TrialServer } from './trial-server.js';
import { TrialTasks } from './trial-tasks.js';
import { VirtualClock } from './virtual-clock.js';
import { WorkflowService } from './workflow-service.js';
import { Workflows } from './workflows.js';

/** Twice what the SDK allows an activation. */
const BLOCKED_MS = 10_000;
const MOST_TASK_BYTES = 1_900_000;

export interface SimulatorParts {
  suite: RunningSuite;
  router: Router;
  pool: WorkerPool;
  dispatcherOf(process: WorkerProcess): Dispatcher;
  /** Whether a run that took this way through its workflow is to be replayed. */
  shouldReplay(path: string): boolean;
  fail: (error: unknown) => void;
}

/** One trial's saga, on a server of its own in this process. The suite's client reaches it as it would Temporal. */
export class SimulatedSaga extends TemporalWorkflow implements Saga, WorkerUser {
  readonly clock: SagaClock;
  private change = deferred();
  private over = false;
  private skippedWaits = false;
  private timeoutsMs: Record<string, number> = {};
  private readonly time = new VirtualClock(() => this.changed());
  private readonly watchdog = setInterval(() => void this.killIfBlocked().catch(this.parts.fail), BLOCKED_MS);
  private readonly tasks: TrialTasks;
  private readonly workflows: Workflows;
  private readonly route: Route;
  private readonly pooled: PooledSaga;

  constructor(
    private readonly parts: SimulatorParts,
    id: string,
    private readonly worker: SimulatedWorker,
    private readonly observer: SagaObserver,
  ) {
    super(parts.suite.world.client, id);
    const { time } = this;
    const decline = (reason: string): void => {
      observer.recorder.add({ type: 'disturbed', reason });
      this.change.resolve();
    };
    this.tasks = new TrialTasks(parts.dispatcherOf(worker.process), (runId, bytes) => {
      this.workflows.runs.find((run) => run.runId === runId)!.history.bytes += bytes;
      if (bytes > MOST_TASK_BYTES) decline("a payload nears Temporal's limit");
    });
    const server: TrialServer = {
      namespace: this.client.options.namespace,
      clock: time,
      tasks: this.tasks,
      patienceMs: (activity) => this.timeoutsMs[activity],
      wasFaulted: (scheduling) => {
        const attempt = observer.attempts.findLast(({ info }) => info.scheduling === scheduling);
        return attempt?.faulted ?? false;
      },
      changed: () => this.changed(),
      decline,
    };
    this.workflows = new Workflows(server, ({ workflowId }) => parts.router.add(workflowId, this.route));
    this.route = {
      taskQueue: worker.taskQueue,
      service: new WorkflowService(this.workflows, worker.taskQueue),
      decline,
    };
    this.clock = {
      get timersPassed() {
        return time.timersPassed;
      },
      get savedMs() {
        return time.skippedMs;
      },
      // The virtual clock passes through these waits by itself.
      afterFailure: () => Promise.resolve(),
      afterTimeout: () => Promise.resolve(),
    };
    this.pooled = {
      id,
      observer,
      worker: worker.process,
      workflows: new Set(),
      describe: (info) => this.withPatience(info),
      workerExited: () => this.moveTo(worker.process),
    };
    parts.pool.sagas.set(id, this.pooled);
    parts.router.add(id, this.route);
    worker.users.add(this);
  }

  async start({ args, faults, timeoutsMs, outages, labels, options }: SagaRequest): Promise<void> {
    const { suite, fail } = this.parts;
    this.timeoutsMs = timeoutsMs;
    const memo: TrialMemo = { trial: this.id, plan: faults, labels, timeoutsMs, outages, simulated: true };
    const { taskQueue } = this.worker;
    await this.begin({
      workflow: suite.definition.workflow,
      options: { ...options, taskQueue, args, memo: { [TRIAL_KEY]: memo } },
      outcomeOf: (ending) => suite.outcome(ending),
      // Once the trial is over, its workflows are gone.
      fail: (error) => this.over || failTrial(this.observer.recorder, error, fail),
    });
  }

  awaitRest(checks: RestChecks): Promise<Rest | undefined> {
    const { id, worker, workflows, closed } = this;
    return awaitRest(
      {
        ...{ id, worker, workflows, closed, clock: this.time },
        suite: this.parts.suite,
        recorder: this.observer.recorder,
        changed: () => (this.change = deferred()).promise,
      },
      checks,
    );
  }

  stall({ scheduling }: AttemptInfo): void {
    this.workflows.attempts.find((each) => each.scheduling === scheduling)?.attempt.stall();
  }

  async skipWait(id: number, call: number): Promise<boolean> {
    const ms = await this.worker.process.skipWait({ trial: this.id, id }, call, this.time.freeMs);
    if (ms === undefined) return false;
    this.time.advance(ms);
    return (this.skippedWaits = true);
  }

  hold({ scheduling }: AttemptInfo, held: boolean): void {
    const { attempt } = this.workflows.attempts.find((each) => each.scheduling === scheduling) ?? {};
    if (attempt) attempt.held = held;
    this.changed();
  }

  override terminate(): Promise<unknown> {
    this.workflows.interrupted();
    return super.terminate();
  }

  timeOutNow(): void {
    this.workflows.interrupted();
    this.workflows.find(this.id)!.timeOut();
  }

  moveTo(process: WorkerProcess): void {
    const moved = process !== this.pooled.worker;
    this.pooled.worker = process;
    this.tasks.loseWorker(this.parts.dispatcherOf(process));
    for (const { attempt } of this.workflows.attempts) attempt.lose();
    for (const { tasks } of this.workflows.runs) tasks.workerLost();
    if (moved) this.observer.workerExited();
  }

  /** Only a real kill keeps an attempt that is under way from running its `catch` and `finally`. */
  declineIfAtWork(): void {
    const { recorder, attempts } = this.observer;
    const struck = entriesOf(recorder, 'fault-struck').at(-1)!.at;
    const isAtWork = ({ at, open, held, ranMs }: LiveAttempt): boolean =>
      open && !held && ranMs === undefined && (struck.call !== undefined || !sameAttempt(at, struck));
    if (attempts.some(isAtWork)) this.route.decline('its worker was killed while an activity was at work');
  }

  cutOff(): void {
    for (const run of this.workflows.runs) {
      if (run.tasks.task) run.tasks.task.unheard = true;
      for (const { attempt } of run.activities.values()) if (attempt) attempt.unheard = true;
    }
  }

  async close(rest?: Rest): ReturnType<Saga['close']> {
    const { id, workflows, parts, route, worker } = this;
    const parked = rest?.outcome === 'needs-attention' ? workflows.open.at(-1)?.workflowId : undefined;
    this.over = true;
    // First, or a reconciler would see the termination, and its work would get into the journal.
    for (const { workflowId } of workflows.runs) parts.router.remove(workflowId, route);
    for (const run of workflows.open.toReversed()) run.terminate('The saga-chaos trial is over');
    this.time.stop();
    for (const { tasks } of rest ? workflows.runs : [])
      if (parts.shouldReplay(pathOf(tasks.steps))) await tasks.checkReplay();

    clearInterval(this.watchdog);
    this.tasks.close();
    for (const { tasks } of workflows.runs) tasks.dropLocalActivities();
    parts.pool.sagas.delete(id);
    worker.users.delete(this);
    return {
      raced: workflows.raced,
      skippedWaits: this.skippedWaits,
      workflow: {
        namespace: this.client.options.namespace,
        workflowId: id,
        taskQueue: worker.taskQueue,
        parked,
      },
    };
  }

  /** This server passes everything on at once. */
  protected override inTransit(): Promise<boolean> {
    return Promise.resolve(false);
  }

  /** Workflows run on the worker's main thread with no time-out, so one that spins would stop it for ever. */
  private async killIfBlocked(): Promise<void> {
    if (this.tasks.waitedMs < BLOCKED_MS) return;
    const { process } = this.worker;
    await process.start();
    if (!(await within(BLOCKED_MS, process.health()))) await process.kill('its event loop was blocked');
  }

  private changed(): void {
    if (!this.workflows.busy) this.change.resolve();
  }

  /** To the trial, an attempt that is given up on early looks like one whose time-out was shortened. */
  private withPatience(info: AttemptInfo): AttemptInfo {
    const timeoutMs = Math.min(info.timeoutMs, this.timeoutsMs[info.activity] ?? Infinity);
    return { ...info, timeoutMs, timeoutSavedMs: info.timeoutMs - timeoutMs };
  }
}
