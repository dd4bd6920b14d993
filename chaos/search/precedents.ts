import { attemptId, faultId } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing } from '../core/verdict.js';
import { isExclusive, kindOf } from '../faults/kinds.js';
import { lastFault, operationOf, type Decision, type Due } from './due.js';
import type { FaultClasses } from './fault-classes.js';
import { faultForm } from './operation-state.js';
import type { Outline } from './outline.js';

/** Covers a plan by a trial in which the same fault came after a past that does not differ in what matters to it. */
export class Precedents {
  private readonly shown = new Map<string, Trial>();
  /** Keys whose trial cannot stand for another. */
  private readonly missed = new Set<string>();

  /** `isExtended`: further faults will be added to the plan, so it matters in which saga it ran. */
  constructor(
    private readonly classes: FaultClasses,
    private readonly isExtended: (due: Due) => boolean,
  ) {}

  decide(due: Due): Decision {
    const across = this.acrossInputs(due);
    const within = due.plan.faults.length > 1 ? this.withinInput(due) : undefined;
    const keys = [within, across].flatMap((key) => (key === undefined || this.missed.has(key) ? [] : key));
    const key = keys.find((each) => this.shown.has(each));
    if (key === undefined) return { keys };
    const trial = this.shown.get(key)!;
    const hasOwnOutcome = key === within || kindOf(lastFault(due)).decisive;
    return { cover: { trial, outcome: hasOwnOutcome ? trial.outcome : due.parent!.outcome }, keys };
  }

  /** Hears of a trial that had the plan's last fault. */
  learn(due: Due, trial: Trial, { ending, outcome }: Outline): void {
    const { decisive, repeats } = kindOf(lastFault(due));
    const stands = brokeNothing(trial) && !trial.raced;
    // Where the saga's own code went another way, it may choose that way by the input.
    const wentOn = repeats ? outcome === due.parent?.outcome : ending === due.parent?.ending;
    const note = (key: string | undefined, canStand: boolean): void => {
      if (key === undefined) return;
      if (canStand) this.shown.set(key, trial);
      else this.missed.add(key);
    };
    note(this.withinInput(due), stands);
    note(this.acrossInputs(due), stands && (decisive ?? wentOn));
  }

  /** Earlier faults that left every operation in the same state. An outage's middle attempts count as one. */
  private withinInput(due: Due): string | undefined {
    if (!due.parent) return undefined;
    const fault = lastFault(due);
    const { args, attempts = 0 } = operationOf(due) ?? {};
    const isMiddle = fault.at.attempt > 2 && fault.at.attempt < attempts;
    const at = isMiddle ? { ...fault.at, attempt: 2 } : fault.at;
    const faultClass = this.classes.classAsFirst(due);
    const what = faultClass === undefined ? faultId({ ...fault, at }) : `${attemptId(at)} ${faultClass}`;
    return `${due.parent.state} ${due.parent.room.calls} ${args} ${what}`;
  }

  private acrossInputs(due: Due): string | undefined {
    if (!due.parent || this.isExtended(due)) return undefined;
    const [fault, { past } = {}] = [lastFault(due), operationOf(due)];
    // A fault on the relay, the broker or the consumer has the machine to itself, so it meets each kind of event once.
    if (due.plan.faults.length === 1 && isExclusive(due.plan))
      return `${this.classes.formKey(due)} ${due.place.followed}`;
    return past !== undefined && kindOf(fault).ignoresInput?.(fault)
      ? `${past} ${faultForm(fault)}`
      : undefined;
  }
}
