import type { AttemptInfo } from '../core/attempt.js';
import { DEPLOY, sameAttempt, WAITING, type Fault, type Point } from '../core/plan.js';
import type { LiveTrial } from './live-trial.js';
import { nameOf } from './number-attempts.js';

/**
 * Lands a trial's deploy. That has to happen before a task reaches either worker, so it numbers the attempts itself, as
 * Temporal hands them out.
 */
export class LiveDeploy {
  /** The saga's further tasks go to the new code. */
  isDone = false;
  private readonly index: number;
  private readonly fault?: Fault;
  private readonly occurrences = new Map<string, string[]>();
  private awaitsWorkflow = false;

  constructor(private readonly trial: LiveTrial) {
    const { faults } = trial.options.plan;
    this.index = faults.findIndex(({ kind }) => kind === DEPLOY);
    this.fault = faults[this.index];
  }

  /** Returns the function that hears of the attempt's end, before Temporal does. */
  attemptIsDue(
    info: Pick<AttemptInfo, 'activity' | 'words'>,
    scheduling: string,
    attempt: number,
  ): () => void {
    const activity = nameOf(info, this.trial.options.suite.definition.tools);
    const seen = this.occurrences.get(activity) ?? [];
    if (!seen.includes(scheduling)) this.occurrences.set(activity, [...seen, scheduling]);
    const at: Point = {
      activity,
      occurrence: this.occurrences.get(activity)!.indexOf(scheduling) + 1,
      attempt,
    };
    const { fault } = this;
    if (!fault || !sameAttempt(fault.at, at)) return () => {};
    if (fault.side === 'before') this.land();
    return () => (fault.mode === WAITING ? void (this.awaitsWorkflow = true) : this.land());
  }

  workflowTaskEnded(): void {
    if (this.awaitsWorkflow) this.land();
  }

  private land(): void {
    if (this.isDone) return;
    this.isDone = true;
    this.trial.injector
      .injection(this.index, this.fault!.at)
      .fired("the saga's tasks went to the new worker");
  }
}
