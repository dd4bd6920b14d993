import type { Trial } from '../core/trial.js';
import { brokeNothing } from '../core/verdict.js';
import { isExclusive } from '../faults/kinds.js';
import { lastFault, operationOf, type Cover, type Due } from './due.js';
import { faultForm, isLocal, operationId, type Cost, type Outline } from './outline.js';

/** What a fault does to operations of one form. `state` and `sequel` together are its class. */
export interface Lesson {
  /** Absent if its trial broke something, came to no verdict, or hung on a race. It then stands for no other. */
  state?: string;
  /** A workflow may choose its way by the error that it gets, so what it did next counts. */
  sequel?: string;
  absorbed: boolean;
  /** Over what the operation costs with no fault. */
  extra: Cost;
}

/** `key` names what a plan's trial would show. Plans with the same key need only one. */
export type Decision = { cover?: Cover; key?: string };

export const fits = (cost: Cost, room: Cost): boolean =>
  cost.calls <= room.calls && cost.tokens <= room.tokens;

/**
 * Decides which plans need a trial. Each fault has to meet each form of operation, which shows its class. Each class
 * then has to meet each operation of that form: once if retries absorb it, and otherwise in each context.
 */
export class FaultClasses {
  private readonly lessons = new Map<string, Lesson>();
  private readonly shown = new Map<string, Trial>();
  /** The identities of operations that took a fault differently from others of their form. */
  private readonly unlike = new Set<string>();
  /** Keys whose trial turned out to be of another class. */
  private readonly missed = new Set<string>();

  /** `isExtended`: further faults will be added to the plan, so it matters in which saga it ran. */
  constructor(private readonly isExtended: (due: Due) => boolean) {}

  lessonFor(due: Due): Lesson | undefined {
    return this.lessons.get(this.formKey(due));
  }

  decide(due: Due): Decision {
    const onPath = this.pathKey(due);
    if (onPath !== undefined) {
      const trial = this.shown.get(onPath);
      if (trial) return { cover: { trial, outcome: due.parent!.outcome } };
      return this.missed.has(onPath) ? {} : { key: onPath };
    }
    const operation = operationOf(due);
    if (!operation || this.unlike.has(operation.identity)) return {};
    const lesson = this.lessonFor(due);
    if (!lesson) return { key: this.formKey(due) };
    if (lesson.state === undefined) return {};
    const key = this.classKey(due, lesson);
    const trial = this.shown.get(key);
    if (trial) return { cover: { trial, outcome: lesson.absorbed ? due.parent!.outcome : trial.outcome } };
    return this.missed.has(key) ? {} : { key };
  }

  /** Hears of a trial that had the plan's last fault. Returns `false` if its operation is not like others of its form. */
  learn(due: Due, trial: Trial, outline: Outline): boolean {
    const [before, onPath] = [operationOf(due), this.pathKey(due)];
    if (onPath !== undefined) {
      if (brokeNothing(trial) && outline.ending === due.parent!.ending) this.shown.set(onPath, trial);
      else this.missed.add(onPath);
    }
    if (!before || onPath !== undefined) return true;
    const after = outline.operations.get(operationId(lastFault(due).at));
    const stands = after !== undefined && brokeNothing(trial) && !trial.raced;
    const absorbed =
      stands && isLocal(lastFault(due)) && !after.swallowed && outline.ending === due.parent!.ending;
    const state = !stands ? undefined : absorbed ? after.retried : after.left;
    const calls = (after?.cost.calls ?? 0) - before.cost.calls;
    const extra = { calls, tokens: (after?.cost.tokens ?? 0) - before.cost.tokens };
    const seen: Lesson = { state, sequel: absorbed ? undefined : after?.sequel, absorbed, extra };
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

  /** A fault on the relay, the broker or the consumer has the machine to itself, so it meets each kind of event once. */
  private pathKey(due: Due): string | undefined {
    if (!due.parent || due.plan.faults.length > 1 || !isExclusive(due.plan) || this.isExtended(due))
      return undefined;
    return `${this.formKey(due)} ${due.place.followed}`;
  }

  private formKey(due: Due): string {
    const { form, round } = operationOf(due) ?? {};
    return `${form} ${round} ${faultForm(lastFault(due))}`;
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
