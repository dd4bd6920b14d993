import { entriesOf } from '../../core/journal.js';
import type { Plan, Point } from '../../core/plan.js';
import type { Recorder } from '../../core/recorder.js';
import type { Injection, WorldContext } from '../../faults/contexts.js';
import { kindOf } from '../../faults/kinds.js';

export interface ChangesOptions {
  plan: Plan;
  recorder: Recorder;
  injection(this: void, fault: number, at: Point): Injection;
  change: WorldContext['change'];
}

/** Lands the plan's faults on timers. */
export class LiveChanges {
  /** No attempt begins until then. */
  made?: Promise<unknown>;
  private readonly due: Set<number>;

  constructor(private readonly options: ChangesOptions) {
    const { plan, recorder } = options;
    this.due = new Set(plan.faults.flatMap(({ at }, index) => (at.event === 'timer' ? index : [])));
    // A short timer fires by itself, before the engine has seen the saga wait.
    for (const index of this.due)
      void recorder.next((entry) => {
        const isDue = entry.type === 'timer-fired' && this.fired >= this.timerOf(index);
        // At once, so that the next attempt finds `made` set.
        if (isDue) void this.make(index);
        return isDue;
      });
  }

  /** The saga waits for its next timer. Resolves to whether anything was changed meanwhile. */
  async whileWaiting(): Promise<boolean> {
    const now = [...this.due].filter((index) => this.timerOf(index) === this.fired + 1);
    for (const index of now) await this.make(index);
    return now.length > 0;
  }

  private get fired(): number {
    return entriesOf(this.options.recorder, 'timer-fired').length;
  }

  private timerOf(index: number): number {
    return this.options.plan.faults[index]!.at.occurrence;
  }

  private async make(index: number): Promise<void> {
    const { plan, injection, change } = this.options;
    const kind = kindOf(plan.faults[index]!);
    if (!this.due.delete(index) || kind.target !== 'world') return;
    const context = injection(index, plan.faults[index]!.at);
    const making = Promise.resolve(kind.inject({ ...context, change }));
    context.later(() => making);
    await (this.made = Promise.allSettled([this.made, making]));
  }
}
