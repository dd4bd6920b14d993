import type { Fault } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing } from '../core/verdict.js';
import { lastFault, operationOf, type Decision, type Due } from './due.js';
import { faultForm, isLocal } from './operation-state.js';
import { operationId, type Cost, type Outline } from './outline.js';

/** What a fault does to operations of one form. `state` and `sequel` together are its class. */
export interface Lesson {
  /** Absent if its trial broke something, came to no verdict, or hung on a race. It then stands for no other. */
  state?: string;
  /** A workflow may choose its way by the error that it gets, so what it did next counts. */
  sequel?: string;
  absorbed: boolean;
  /** The saga went on as it would have without it, though the operation may have returned something else. */
  swallowed: boolean;
  /** It holds for the fault both as an outage and as a brief one. */
  metOnce: boolean;
  /** Over what the operation costs with no fault. */
  extra: Cost;
}

export const fits = (cost: Cost, room: Cost): boolean =>
  cost.calls <= room.calls && cost.tokens <= room.tokens;

/**
 * Decides which plans need a trial. Each fault has to meet each form of operation, which shows its class. Each class
 * then has to meet each operation of that form: once if retries absorb it, and otherwise in each context.
 */
export class FaultClasses {
  private readonly lessons = new Map<string, Lesson>();
  /** By `firstKey`: the class of a fault that was the first to hit its operation. */
  private readonly asFirst = new Map<string, string>();
  private readonly shown = new Map<string, Trial>();
  /** The identities of operations that took a fault differently from others of their form. */
  private readonly unlike = new Set<string>();
  /** Keys whose trial turned out to be of another class. */
  private readonly missed = new Set<string>();

  /** `isExtended`: further faults will be added to the plan, so it matters in which saga it ran. */
  constructor(private readonly isExtended: (due: Due) => boolean) {}

  lessonFor(due: Due): Lesson | undefined {
    const own = this.lessons.get(this.formKey(due));
    if (own) return own;
    const fault = lastFault(due);
    const twin = this.lessons.get(this.formKey(due, { ...fault, outage: fault.outage ? undefined : true }));
    return twin?.metOnce ? twin : undefined;
  }

  /** For a fault that follows another on one operation: the class that it has there by itself. */
  classAsFirst(due: Due): string | undefined {
    return operationOf(due)?.metFault ? this.asFirst.get(this.firstKey(due)) : undefined;
  }

  decide(due: Due): Decision {
    const operation = operationOf(due);
    if (!operation || this.unlike.has(operation.identity)) return { keys: [] };
    const lesson = this.lessonFor(due);
    if (!lesson) return { keys: [this.formKey(due)] };
    if (lesson.state === undefined) return { keys: [] };
    const key = this.classKey(due, lesson);
    const trial = this.shown.get(key);
    if (!trial) return { keys: this.missed.has(key) ? [] : [key] };
    return { cover: { trial, outcome: lesson.absorbed ? due.parent!.outcome : trial.outcome }, keys: [] };
  }

  /** Hears of a trial that had the plan's last fault. Returns `false` if its operation is not like others of its form. */
  learn(due: Due, trial: Trial, outline: Outline): boolean {
    const before = operationOf(due);
    if (!before) return true;
    const after = outline.operations.get(operationId(lastFault(due).at));
    const stands = after !== undefined && brokeNothing(trial) && !trial.raced;
    const wentOn = stands && isLocal(lastFault(due)) && outline.ending === due.parent!.ending;
    const [absorbed, swallowed] = [wentOn && !after.swallowed, wentOn && after.swallowed];
    const state = !stands ? undefined : absorbed ? after.retried : after.left;
    const calls = (after?.cost.calls ?? 0) - before.cost.calls;
    const extra = { calls, tokens: (after?.cost.tokens ?? 0) - before.cost.tokens };
    const sequel = wentOn ? undefined : after?.sequel;
    const seen: Lesson = { state, sequel, absorbed, swallowed, metOnce: stands && after.metOnce, extra };
    if (stands && !before.metFault && lastFault(due).at.attempt === 1)
      this.asFirst.set(this.firstKey(due), `${state} ${sequel}`);
    const known = this.lessonFor(due) ?? seen;
    this.lessons.set(this.formKey(due), known);
    // Faults that led to the same in one context do so in another, whatever that is there.
    for (const lesson of !stands ? [] : known.state === state ? [seen, known] : [seen])
      if (!this.shown.has(this.classKey(due, lesson))) this.shown.set(this.classKey(due, lesson), trial);
    if (known.state === undefined) return true;
    if (known.state !== state) this.missed.add(this.classKey(due, known));
    const isAlike = known.absorbed === absorbed && trial.verdict !== 'violated';
    if (!isAlike) this.unlike.add(before.identity);
    return isAlike;
  }

  formKey(due: Due, fault: Fault = lastFault(due)): string {
    const { form, round } = operationOf(due) ?? {};
    return `${form} ${round} ${faultForm(fault)}`;
  }

  private firstKey(due: Due): string {
    const fault = lastFault(due);
    return `${operationOf(due)!.lastForm} ${faultForm({ ...fault, at: { ...fault.at, attempt: 1 } })}`;
  }

  private classKey(due: Due, { absorbed, extra, ...lesson }: Lesson): string {
    const faultClass = `${lesson.state} ${lesson.sequel}`;
    const { identity, context, races } = operationOf(due)!;
    const { state, room } = due.parent!;
    if (this.isExtended(due) || !fits(extra, room))
      return `${state} ${operationId(lastFault(due).at)} ${faultClass} ${extra.calls}`;
    return `${absorbed && !races ? identity : context} ${faultClass}`;
  }
}
