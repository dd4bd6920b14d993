import { planKey } from '../core/plan.js';
import type { Random } from '../core/random.js';
import type { Level } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import type { Candidate } from './candidates.js';
import { changedFirst } from './default-order.js';
import type { Due } from './due.js';
import { containsFailing, isWanted, type Narrowing } from './left-out.js';
import { withoutOtherRounds } from './loops.js';
import { outlineOf, type Outline } from './outline.js';
import { prioritise, type Order } from './prioritise.js';
import type { TrialRunner } from './trial-runner.js';

export interface LevelOptions extends Narrowing {
  /** Every plan gets a trial of its own. */
  exhaustive?: boolean;
  /** Activities whose plans go ahead of the others'. */
  changed?: string[];
  order?: Order;
}

const count = (dues: Due[]): number => dues.reduce((sum, { alike = [] }) => sum + 1 + alike.length, 0);

/** The stages of a search, each with the counts of its plans. */
export class Levels {
  readonly all: Level[] = [];

  constructor(
    private readonly runner: Pick<TrialRunner, 'journal'>,
    private readonly options: LevelOptions,
    private readonly known: Map<string, Trial>,
    private readonly random: Random,
  ) {}

  /** Counts the candidates under their level, and returns those that are to run or be covered, in order. */
  add(name: string, candidates: Candidate[]): Due[] {
    let level = this.all.find((each) => each.name === name);
    if (!level)
      this.all.push(
        (level = { name, plans: 0, ran: 0, containsFailing: 0, cannotFire: 0, filtered: 0, notRun: 0 }),
      );
    const outlines = new Map<Trial, Outline>();
    const dues = candidates.map(({ plan, place, from }): Due => {
      if (!from || this.options.exhaustive) return { plan, place, level, state: 'open' };
      if (!outlines.has(from)) outlines.set(from, outlineOf(this.runner.journal(from)));
      return { plan, place, level, state: 'open', parent: outlines.get(from) };
    });

    const wanted = withoutOtherRounds(dues).filter(({ plan }) => isWanted(plan, this.options));
    const open = wanted.filter(({ plan }) => !containsFailing(plan, this.known));
    level.plans += dues.length;
    level.filtered += dues.length - count(wanted);
    level.containsFailing += count(wanted) - count(open);
    level.notRun += count(open);
    return this.ordered(open);
  }

  /** Sorted first, since the order of a journal's entries varies where branches run in parallel. */
  ordered<T extends Candidate>(candidates: T[]): T[] {
    const { order = prioritise, changed } = this.options;
    const keyed = candidates.map((candidate) => ({ candidate, key: planKey(candidate.plan) }));
    const sorted = keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ candidate }) => candidate);
    return changedFirst(order(sorted, this.random) as T[], changed);
  }
}
