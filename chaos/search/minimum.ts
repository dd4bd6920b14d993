import { groupBy } from '../core/group-by.js';
import { entriesOf, type Journal } from '../core/journal.js';
import { planKey, type Fault } from '../core/plan.js';
import type { Lack } from '../core/report.js';
import { allUndos, undosOf } from '../core/steps.js';
import type { Trial } from '../core/trial.js';
import { isDecided } from '../core/verdict.js';
import { fail } from '../faults/attempt/fail.js';
import type { Place } from '../faults/fault-kind.js';
import { kindOf } from '../faults/kinds.js';
import type { Candidate } from './candidates.js';

const FAULTS: Lack['fault'][] = ['lost reply', 'lasting failure'];

interface Need<T> extends Lack {
  role: Place['role'];
  met: boolean;
  /** The plans that would meet it, the most telling first. */
  plans: { due: T; key: string; strength: number; flaws: number }[];
}

const isUnknown = (fault: Fault): boolean => kindOf(fault).unknownOutcome?.(fault) ?? false;

/** The attempt has had its effect, and its retry will run to an end. To lose the reply to a read tests nothing. */
function losesReply(fault: Fault, { at, succeeded, retries, writes, commits }: Place): boolean {
  const hadEffect = succeeded && (at.call === undefined || Boolean(commits ?? writes));
  return isUnknown(fault) && hadEffect && retries && !fault.outage && !kindOf(fault).decisive;
}

function lasts(fault: Fault, place: Place): boolean {
  const kind = kindOf(fault);
  return Boolean(
    fault.outage ?? (kind.target === 'attempt' && (!place.retries || kind.failsStep?.(fault, place))),
  );
}

/**
 * What a search has to try before it may pass although it is cut short: each activity that may write has met a lost
 * reply and a lasting failure, in any input and any round of a loop. It asks only for plans that the search has, so
 * never for a kind that is off, a retry that the policy rules out, or another shard's plan.
 */
export class Minimum<T extends Candidate> {
  private readonly needs = new Map<string, Need<T>>();
  private readonly reached = new Set<string>();
  private readonly unlimited: Set<string>;
  /** One failure of each kind at each step of each input, until the compensations that it sets off are known. */
  private readonly unexplored: Map<string, T>;

  /** `failures` has the best first, and is empty if the search faults no compensation that they set off. */
  constructor(
    private readonly clean: Journal[],
    private readonly known: Map<string, Trial>,
    failures: T[],
  ) {
    const starts = clean.flatMap((journal) => entriesOf(journal, 'attempt-started'));
    this.unlimited = new Set(
      starts.flatMap(({ at, maximumAttempts }) => (maximumAttempts ? [] : at.activity)),
    );
    const alike = groupBy(
      failures,
      ({ plan, place }) => `${plan.input}/${plan.faults[0]!.kind}/${place.at.activity}`,
    );
    this.unexplored = new Map([...alike.values()].map(([first]) => [planKey(first.plan), first]));
  }

  /** Hears of the plans that the search has drawn from `parents`. */
  add(drawn: T[], parents: Trial[]): void {
    for (const { plan } of parents) this.unexplored.delete(planKey(plan));
    for (const due of drawn) {
      const { plan, place } = due;
      const { role, at } = place;
      if (role === 'read' || role === 'event' || plan.faults.length > (role === 'compensation' ? 2 : 1))
        continue;
      this.reached.add(at.activity);
      const last = plan.faults.at(-1)!;
      const fault = losesReply(last, place) ? 'lost reply' : lasts(last, place) && 'lasting failure';
      if (!fault) continue;
      const id = `${fault}/${at.activity}`;
      const need = this.needs.get(id) ?? { activity: at.activity, fault, role, met: false, plans: [] };
      const strength = fault === 'lost reply' ? 0 : this.strength(last);
      need.plans.push({ due, key: planKey(plan), strength, flaws: this.flaws(due, fault) });
      this.needs.set(id, need);
    }
    for (const need of this.needs.values()) {
      need.plans.sort((a, b) => b.strength - a.strength || a.flaws - b.flaws);
      need.plans = need.plans.filter(({ strength }) => strength === need.plans[0]!.strength);
    }
  }

  /** A plan for each open need. Lost replies come first, since a missing idempotency key is the likeliest bug. */
  next({ compensations }: { compensations: boolean }): T[] {
    const place = ({ fault, role }: Need<T>): number => 2 * FAULTS.indexOf(fault) + Number(role === 'other');
    return this.open()
      .filter(({ role }) => compensations || role !== 'compensation')
      .sort((a, b) => place(a) - place(b))
      .map(({ plans }) => plans.find(({ key }) => !this.known.has(key))!.due);
  }

  /** The failures that might set off a compensation which none has so far. */
  probes(): T[] {
    return this.unreached().length > 0 ? [...this.unexplored.values()] : [];
  }

  lacks(): Lack[] {
    return [
      ...this.open().map(({ activity, fault }) => ({ activity, fault })),
      ...this.unreached().flatMap((activity) => FAULTS.map((fault) => ({ activity, fault }))),
    ];
  }

  /** A need whose plans have all been tried in vain is dropped, as a whole search would do no more. */
  private open(): Need<T>[] {
    return [...this.needs.values()].filter((need) => {
      need.met ||= need.plans.some(({ key }) => {
        const trial = this.known.get(key);
        return trial && isDecided(trial) && trial.faults.every(({ fired }) => fired);
      });
      return !need.met && need.plans.some(({ key }) => !this.known.has(key));
    });
  }

  private unreached(): string[] {
    const undos = this.unexplored.size > 0 ? allUndos(this.clean[0]?.steps) : [];
    return undos.filter((undo) => !this.reached.has(undo));
  }

  /** Only the strongest count. An activity may get past a call that fails, and endless retries outlast an outage. */
  private strength(fault: Fault): number {
    if (fault.at.call !== undefined) return 0;
    return fault.outage && this.unlimited.has(fault.at.activity) ? 1 : 2;
  }

  /** The reasons for which a plan would show less than another, as bits, the weightiest first. */
  private flaws({ plan, place }: T, need: Lack['fault']): number {
    const [first, last] = [plan.faults[0]!, plan.faults.at(-1)!];
    const { outcome, steps } = this.clean.find((journal) => journal.plan.input === plan.input)!;
    const undoesNothing =
      first !== last && !isUnknown(first) && undosOf(steps, first.at.activity).includes(last.at.activity);
    // A step that fails does most harm when it has had its effect, and a compensation when it has not.
    const milder = need === 'lasting failure' && isUnknown(last) === (place.role === 'compensation');
    // `fail` makes every call of the activity again, and waits for no time-out.
    const flaws = [!place.succeeded, outcome !== 'completed', undoesNothing, milder, last.kind !== fail.name];
    return flaws.reduce((bits, flaw) => 2 * bits + Number(flaw), 0);
  }
}
