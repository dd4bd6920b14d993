import type { Plan } from '../core/plan.js';
import { hangs, kindOf } from '../faults/kinds.js';
import { lastFault, operationOf, type Due } from './due.js';
import { fits, type FaultClasses } from './fault-classes.js';
import { isLocal } from './operation-state.js';
import type { Cost, OperationOutline, Outline } from './outline.js';

/** Each is run again after a surprise, so a trial gets more only while those before it have gone as expected. */
const FAULTS = { atFirst: 10, most: 30 };
/** Calls that get no answer are waited for one after another. */
const MOST_HANGING = 2;
/** How many retries an outage is reckoned to cost, until a trial has shown it. */
const OUTAGE_RETRIES = 6;

/** What a fault does, wherever it lands. */
function styleOf(due: Due): string {
  const { kind, side, mode, outage } = lastFault(due);
  return [kind, side, mode, outage, due.place.type].join();
}

const atCall = (due: Due): string => `${styleOf(due)} ${lastFault(due).at.call}`;

const callOf = (due: Due): string => `${lastFault(due).at.activity} ${lastFault(due).at.call}`;

const waitsFor = (due: Due): number =>
  hangs({ input: '', faults: [lastFault(due)] }) ? (lastFault(due).outage ? MOST_HANGING : 1) : 0;

/** The plan with the last faults of all these, which have the same parent. */
export function sharedPlan(members: Due[]): Plan {
  const { plan } = members[0]!;
  return { ...plan, faults: [...plan.faults.slice(0, -1), ...members.map(lastFault)] };
}

/** Puts faults that retries should absorb into one trial, each on an operation of its own. A wrong guess costs only time. */
export class SharedTrials {
  private readonly open = new Map<Outline, Map<OperationOutline, Set<Due>>>();
  /** Styles, by themselves and at a call. One may be in both. */
  private readonly absorbed = new Set<string>();
  private readonly notAbsorbed = new Set<string>();
  /** Calls whose failure an activity ignores, and styles that leave a reply usable. */
  private readonly swallowed = new Set<string>();
  /** Activities at which a fault broke something, with whether that fault left the outcome unknown. */
  private readonly flawed = new Set<string>();
  private mostFaults = FAULTS.atFirst;

  constructor(private readonly classes: FaultClasses) {}

  add(due: Due): void {
    const operation = operationOf(due);
    // A kill costs a process whether it shares or not, and would clear away what another fault has leaked.
    if (!operation || !isLocal(lastFault(due)) || kindOf(lastFault(due)).target === 'worker') return;
    const byOperation = this.open.get(due.parent!) ?? new Map<OperationOutline, Set<Due>>();
    this.open.set(due.parent!, byOperation);
    byOperation.set(operation, (byOperation.get(operation) ?? new Set<Due>()).add(due));
  }

  ended(asExpected: boolean): void {
    this.mostFaults = asExpected ? Math.min(this.mostFaults + 1, FAULTS.most) : FAULTS.atFirst;
  }

  /** Hears of a plan whose fault has met its operation. */
  learn(due: Due, violated: boolean): void {
    if (!this.isRetried(due)) return;
    const { absorbed, swallowed } = this.classes.lessonFor(due) ?? {};
    if (violated) this.flawed.add(this.atActivity(due));
    else if (swallowed) this.swallowed.add(this.swallowKey(due));
    else
      for (const key of [styleOf(due), atCall(due)]) (absorbed ? this.absorbed : this.notAbsorbed).add(key);
  }

  /** `first`, and the plans that can share its trial. `claim` says whether a plan needs a trial, and takes it if so. */
  around(first: Due, claim: (due: Due) => boolean): Due[] {
    const own = operationOf(first);
    const byOperation = first.parent && this.open.get(first.parent);
    if (!own || !byOperation?.get(own)?.has(first) || !this.mayShare(first)) return [first];
    const members = [first];
    const spent = { ...this.extraOf(first) };
    const canJoin = (due: Due): boolean => {
      const { calls, tokens } = this.extraOf(due);
      return (
        this.mayShare(due) &&
        !this.mayBeSwallowed(due) &&
        this.mixes(first, due) &&
        members.reduce((sum, each) => sum + waitsFor(each), waitsFor(due)) <= MOST_HANGING &&
        fits({ calls: spent.calls + calls, tokens: spent.tokens + tokens }, first.parent!.room)
      );
    };
    // The operation with the most plans sets the number of trials, so it has to be in each.
    for (const [operation, dues] of [...byOperation].sort(([, a], [, b]) => b.size - a.size)) {
      if (members.length === this.mostFaults) break;
      // Two delays could keep up the order that either would upset.
      if (operation === own || (operation.races && members.some((each) => operationOf(each)!.races)))
        continue;
      for (const due of dues) {
        if (due.state === 'ran' || due.state === 'covered') dues.delete(due);
        if (due.state !== 'open' || !canJoin(due) || !claim(due)) continue;
        members.push(due);
        spent.calls += this.extraOf(due).calls;
        spent.tokens += this.extraOf(due).tokens;
        break;
      }
    }
    return members;
  }

  /** A style that is never absorbed would spoil every trial that it joined. */
  private mixes(a: Due, b: Due): boolean {
    const isKnown = (due: Due): boolean => this.absorbed.has(styleOf(due)) || this.mayBeSwallowed(due);
    return styleOf(a) === styleOf(b) || (isKnown(a) && isKnown(b));
  }

  /** Such a plan can begin a shared trial, but join none. */
  private mayBeSwallowed(due: Due): boolean {
    return this.classes.lessonFor(due)?.swallowed ?? this.swallowed.has(this.swallowKey(due));
  }

  /** Where retries absorb the style elsewhere, it is the call that makes the difference. */
  private swallowKey(due: Due): string {
    return this.absorbed.has(styleOf(due)) ? callOf(due) : styleOf(due);
  }

  private mayShare(due: Due): boolean {
    // The first fault of its kind on an attempt is checked on Temporal, where several would take long.
    const isFirst = kindOf(lastFault(due)).target === 'attempt' && !this.absorbed.has(styleOf(due));
    if (due.single || isFirst) return false;
    const lesson = this.classes.lessonFor(due);
    if (lesson) return lesson.absorbed || lesson.swallowed;
    if (!this.isRetried(due) || this.flawed.has(this.atActivity(due))) return false;
    const call = atCall(due);
    return !this.notAbsorbed.has(this.absorbed.has(call) ? call : styleOf(due));
  }

  private isRetried(due: Due): boolean {
    const fault = lastFault(due);
    return isLocal(fault) && due.place.retries && !(fault.outage && operationOf(due)?.limited);
  }

  private atActivity(due: Due): string {
    const fault = lastFault(due);
    return `${fault.at.activity} ${kindOf(fault).unknownOutcome?.(fault) ?? false}`;
  }

  private extraOf(due: Due): Cost {
    const { calls, tokens } = operationOf(due)!.cost;
    const retries = lastFault(due).outage ? OUTAGE_RETRIES : 1;
    return this.classes.lessonFor(due)?.extra ?? { calls: retries * calls, tokens: retries * tokens };
  }
}
