import type { Directive } from '../core/attempt.js';
import { entriesOf } from '../core/journal.js';
import { sameAttempt, type Fault, type Plan, type Point } from '../core/plan.js';
import type { Recorder } from '../core/recorder.js';
import { undosOf, type Steps } from '../core/steps.js';
import { deferred } from '../core/wait.js';
import type {
  CallContext,
  InAttempt,
  Injection,
  WorkerContext,
  WorkflowControl,
  WorldContext,
} from '../faults/contexts.js';
import { faultAt, outageLength } from '../faults/fault-at.js';
import type { FaultKind } from '../faults/fault-kind.js';
import { kindOf } from '../faults/kinds.js';
import type { LiveAttempt, Saga } from './engine.js';
import { LiveCall } from './live-call.js';
import type { Schedule } from './timing/schedule.js';

export interface InjectorOptions {
  plan: Plan;
  steps: Steps;
  recorder: Recorder;
  saga: WorkflowControl & Pick<Saga, 'attemptState' | 'stall'>;
  worker: WorkerContext['worker'];
  companion: CallContext['companion'];
  schedule: Pick<Schedule, 'hold' | 'leftMs'>;
  runSecondSaga: (attempt: LiveAttempt, fault: Fault) => Promise<boolean>;
  change: WorldContext['change'];
  skipWait: (call: LiveCall) => Promise<void>;
  fail: (error: unknown) => void;
}

/** Gives each fault that meets its point the context of its target, and sees its work to an end. */
export class Injector {
  private readonly over = deferred();
  private readonly finished = deferred();
  private readonly tasks: Promise<unknown>[] = [];

  constructor(private readonly options: InjectorOptions) {}

  /** Tells the faults to let go of whatever they hold. */
  heal(): void {
    this.over.resolve();
  }

  async finish(): Promise<void> {
    this.heal();
    this.finished.resolve();
    for (const task of this.tasks) await task;
  }

  /** Notes that a fault of the plan has met its point. */
  injection(index: number, at: Point): Injection {
    const { plan, recorder, fail } = this.options;
    const fault = plan.faults[index]!;
    const kind = kindOf(fault);
    const traits = {
      decisive: kind.decisive,
      repeats: kind.repeats,
      reorders: kind.reorders,
      permanent: kind.service?.universal,
      unknownOutcome: kind.unknownOutcome?.(fault),
    };
    recorder.add({ type: 'fault-struck', at, fault: index, ...traits });
    return {
      fault,
      at,
      over: this.over.promise,
      later: (task) => this.tasks.push(task().catch(fail)),
      fired: (symptom) => recorder.add({ type: 'fault-fired', fault: index, symptom }),
      unreachable: () => recorder.add({ type: 'fault-moot', fault: index }),
    };
  }

  /** Resolves when the attempt may go on, with what its worker is to do. */
  async inject(
    attempt: LiveAttempt,
    at: Point,
    where: 'before' | 'after' | 'tcp' | LiveCall,
    from = 0,
  ): Promise<Directive | undefined> {
    const { plan, steps, recorder, worker, saga, companion, schedule, runSecondSaga, skipWait, change } =
      this.options;
    // Most attempts have no fault, and what follows reads the whole journal.
    if (!plan.faults.some((fault) => fault.at.activity === at.activity)) return undefined;
    const call = where instanceof LiveCall ? where : undefined;
    const edge = where === 'before' || where === 'after' ? where : undefined;
    const limits = entriesOf(recorder, 'attempt-started').map(({ maximumAttempts }) => maximumAttempts);
    const outage = outageLength(attempt.info.maximumAttempts, limits);
    const index = from + faultAt(plan.faults.slice(from), at, edge, outage);
    if (index < from) return undefined;

    attempt.faulted = true;
    const { timeoutMs, timeoutSavedMs = 0, totalMs = Infinity } = attempt.info;
    let directive: Directive | undefined;
    const order = (given: Directive): unknown => (directive = given);
    const context: InAttempt = {
      ...this.injection(index, at),
      undo: undosOf(steps, at.activity)[0],
      until: (matches) => Promise.race([recorder.next(matches), this.over.promise.then(() => undefined)]),
      attemptEnds: (type) =>
        Promise.race([
          recorder.next((entry) => entry.type === type && sameAttempt(entry.at, at)),
          this.finished.promise,
        ]) as never,
      attemptState: () => saga.attemptState(attempt.info),
      stall: () => saga.stall?.(attempt.info),
      timeoutIsFinal: timeoutMs + timeoutSavedMs >= totalMs,
    };

    const rewriteReply: CallContext['rewriteReply'] = (rewrite) =>
      call?.interceptor && (call.interceptor.rewriter = { ...context, rewrite });

    async function inject(kind: FaultKind): Promise<void> {
      switch (kind.target) {
        case 'attempt':
          return kind.inject({ ...context, order });
        case 'worker':
          return kind.inject({ ...context, order, worker });
        case 'workflow':
          return kind.inject({ ...context, workflow: saga, local: attempt.info.local });
        case 'timing':
          return kind.inject({
            ...context,
            hold: (hold) => schedule.hold(attempt, hold),
            leftMs: () => schedule.leftMs(attempt),
            runSecondSaga: () => runSecondSaga(attempt, context.fault),
          });
        case 'world':
          return kind.inject({ ...context, change });
        case 'call':
          return kind.inject({
            ...context,
            companion,
            links: worker,
            onWire: call?.info.onWire,
            protocol: call?.info.protocol ?? 'tcp',
            injections: entriesOf(recorder, 'fault-struck').filter(({ fault }) => fault === index).length,
            rewriteReply,
            playService: () => rewriteReply((exchange) => call!.services?.play(index, exchange)),
            skipWait: () => skipWait(call!),
            link: () => call!.beforeDialling(),
            connection: () => call!.onceConnected(),
          });
      }
    }
    const injecting = inject(kindOf(context.fault));
    context.later(() => injecting);
    await injecting;
    // In a history, an attempt can both meet a cancellation and fail.
    return plan.recorded && kindOf(context.fault).target === 'workflow'
      ? this.inject(attempt, at, where, index + 1)
      : directive;
  }
}
