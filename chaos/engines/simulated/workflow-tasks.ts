import type { coresdk } from '@temporalio/proto';
import { explain } from '../../core/errors.js';
import { deferred, type Deferred } from '../../core/wait.js';
import type { Scheduler } from './activity.js';
import { LocalActivities } from './local-activities.js';
import { long, timeOf, type Activation, type Command, type Job } from './messages.js';
import { Outstanding, type Unsent } from './outstanding.js';
import { inCoreOrder, replay, type Step } from './replay.js';
import type { TrialServer } from './trial-server.js';

/** The server's defaults. Its own counts differ a little, so a workflow may be told a few steps sooner or later. */
const SUGGESTED = { events: 4096, bytes: 4 * 2 ** 20 };

export type Query = coresdk.workflow_activation.IQueryWorkflow;
export type QueryResult = coresdk.workflow_commands.IQueryResult;

/** What the tasks need of their run. */
export interface TaskOwner {
  readonly runId: string;
  readonly scheduler: Scheduler;
  readonly open: boolean;
  readonly taskTimeoutMs: number;
  readonly history: { length: number; bytes: number };
  /** `seen`: the jobs that the commands are the answer to. */
  carryOut(commands: Command[], seen: Job[]): void;
}

interface Task extends Unsent {
  startedAt: number;
  steps: Step[];
  /** Its worker is gone. */
  lost?: boolean;
  /** Its worker is cut off, and works on. */
  unheard?: boolean;
  /** Its local activities have taken so long that Core ends it, and asks for another. */
  overdue?: boolean;
  /** Set while it has nothing to do but wait. */
  waiting?: Deferred<void>;
}

/** The share of a task's time-out for which Core holds it open for local activities. */
const HELD_OPEN = 0.8;

export function isFinal(command: Command): boolean {
  return /^(complete|fail|cancel|continueAsNew)WorkflowExecution$/.test(command.variant!);
}

/** Turns a run's events into workflow tasks, and those into activations, as Core does. */
export class WorkflowTasks {
  /** The activations of the tasks that have completed. */
  readonly steps: Step[] = [];
  readonly localActivities: LocalActivities;
  task?: Task;
  private readonly events: Job[] = [];
  private readonly queries: [Query, Deferred<QueryResult>][] = [];
  private outstanding = new Outstanding();
  private working = false;
  private cached = false;
  /** Results of local activities that came between two tasks. */
  private readonly between: Job[] = [];

  constructor(
    private readonly server: TrialServer,
    private readonly run: TaskOwner,
    private held: boolean,
  ) {
    this.localActivities = new LocalActivities(server, run.scheduler, (result) => {
      (this.task?.jobs ?? this.between).push(result);
      this.resume();
    });
  }

  /** Whether the worker has something of the workflow's own to run. */
  get busy(): boolean {
    return this.working && !this.task?.waiting;
  }

  get pending(): boolean {
    return this.task !== undefined || this.events.length > 0;
  }

  /** While a task is under way, this waits for the next. */
  add(event: Job): void {
    this.events.push(event);
    this.run.history.length += event.resolveActivity ? 2 : 1;
    this.wake();
  }

  /** Ends the back-off before the first task. */
  release(): void {
    this.held = false;
    this.wake();
  }

  query(query: Query): Promise<QueryResult> {
    const answer = deferred<QueryResult>();
    this.queries.push([query, answer]);
    this.wake();
    return answer.promise;
  }

  workerLost(): void {
    this.cached = false;
    if (this.task) this.task.lost = true;
    this.resume();
  }

  /** Declines the trial unless the completed tasks give the same commands again. */
  async checkReplay(): Promise<void> {
    await this.evict();
    if ((await this.restore()) === 'lost') this.server.decline('its worker was lost during a replay');
  }

  private async evict(): Promise<void> {
    const { cached } = this;
    this.cached = false;
    if (cached) await this.server.tasks.evict(this.run.runId);
  }

  dropLocalActivities(): void {
    this.localActivities.keepTo([]);
    this.between.length = 0;
  }

  private wake(): void {
    if (this.working || this.held) return;
    this.working = true;
    // Events that come about together, as timers do, go into one task.
    queueMicrotask(() => void this.work().catch((error: unknown) => this.server.decline(explain(error))));
  }

  private async work(): Promise<void> {
    for (;;) {
      // Wanted, not running: a task that was lost has taken its local activities with it.
      const due = this.events.length + this.between.length + this.outstanding.localActivities.length > 0;
      if (due && this.run.open) await this.runTask();
      else if (this.queries.length > 0) await this.answerQuery();
      else break;
    }
    this.working = false;
    this.server.changed();
  }

  private async answerQuery(): Promise<void> {
    const [queryWorkflow, answer] = this.queries[0]!;
    if ((await this.restore()) === 'lost') return;
    const completion = await this.server.tasks.activate(this.activation([{ queryWorkflow }]));
    if (!completion) return;
    this.queries.shift();
    const result = completion.successful?.commands?.find((command) => command.respondToQuery)?.respondToQuery;
    if (!result) throw new Error(`the query ${queryWorkflow.queryType} got no answer`);
    answer.resolve(result);
  }

  private async restore(): ReturnType<typeof replay> {
    if (this.cached) return 'same';
    this.cached = true;
    const result = await replay(this.steps, (activation) => this.server.tasks.activate(activation));
    if (result === 'differs') this.server.decline('its workflow did not replay');
    return result;
  }

  private async runTask(): Promise<void> {
    const { run, server } = this;
    const events = this.events.splice(0);
    const before = this.outstanding.copy();
    const jobs = [...events, ...this.between.splice(0)];
    const task: Task = (this.task = { startedAt: server.clock.now, jobs, commands: [], steps: [] });
    run.history.length += 2;
    await this.restore();
    await this.activateAll(task);

    const answered = !task.lost && !task.unheard;
    // The server lets no workflow close that has events yet to see.
    const refused = task.commands.some(isFinal) && this.events.length > 0;
    if (answered && !refused && run.open) {
      this.task = undefined;
      this.steps.push(...task.steps);
      return run.carryOut(
        task.commands,
        task.steps.flatMap(({ activation }) => activation.jobs!),
      );
    }
    this.dropLocalActivities();
    await this.evict();
    this.outstanding = before;
    if (!answered && run.open) {
      const timedOut = deferred();
      server.clock.set({ kind: 'wait', at: task.startedAt + run.taskTimeoutMs, fire: timedOut.resolve });
      await this.wait(task, timedOut.promise);
    }
    this.task = undefined;
    this.events.unshift(...events);
  }

  /** Until the workflow has nothing left to do in this task. */
  private async activateAll(task: Task): Promise<void> {
    const { clock, tasks } = this.server;
    const overdue = clock.set({
      kind: 'limit',
      at: task.startedAt + HELD_OPEN * this.run.taskTimeoutMs,
      fire: () => ((task.overdue = true), this.resume()),
    });
    while (!task.lost && !task.commands.some(isFinal)) {
      const jobs = task.jobs.splice(0).filter((job) => this.outstanding.admits(job));
      if (jobs.length === 0) {
        this.localActivities.keepTo(this.outstanding.localActivities);
        if (this.localActivities.running.size === 0 || task.overdue) break;
        await this.wait(task);
        continue;
      }
      const activation = this.activation(inCoreOrder(jobs));
      const completion = await tasks.activate(activation);
      if (!completion) break;
      if (!completion.successful)
        throw new Error(`a workflow task failed: ${completion.failed?.failure?.message}`);
      const commands = completion.successful.commands as Command[];
      task.steps.push({ activation, commands, flags: completion.successful.usedInternalFlags ?? [] });
      for (const command of commands) this.outstanding.take(command, task, this.localActivities.cancel);
    }
    clock.clear(overdue);
    if (!task.commands.some(isFinal)) return;
    for (const activity of this.localActivities.running.values()) activity.attempt?.cancel('cancelled');
    this.dropLocalActivities();
  }

  private activation(jobs: Job[]): Activation {
    const { runId, history } = this.run;
    const timestamp = timeOf(this.server.clock.now);
    const continueAsNewSuggested = history.length >= SUGGESTED.events || history.bytes >= SUGGESTED.bytes;
    const size = { historyLength: history.length, historySizeBytes: long(history.bytes) };
    return { runId, jobs, timestamp, ...size, continueAsNewSuggested };
  }

  private async wait(task: Task, until?: Promise<void>): Promise<void> {
    task.waiting = deferred();
    this.server.changed();
    await (until ?? task.waiting.promise);
    task.waiting = undefined;
  }

  private resume(): void {
    this.task?.waiting?.resolve();
  }
}
