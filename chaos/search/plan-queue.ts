import type { Journal } from '../core/journal.js';
import { planKey, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing, isDecided } from '../core/verdict.js';
import { CoverCheck } from './cover-check.js';
import { operationOf, type Cover, type Decision, type Due } from './due.js';
import { FaultClasses } from './fault-classes.js';
import { outlineOf } from './outline.js';
import { Precedents } from './precedents.js';
import { sharedPlan, SharedTrials } from './shared-trials.js';

const PRIORITIES = ['first', 'soon', 'later', 'beside'] as const;
/** `beside` gets one turn in this many of `later`'s. */
const TURNS = 4;
export type Priority = (typeof PRIORITIES)[number];

export interface QueueOptions {
  seed: number;
  /** Every plan gets a trial of its own. */
  exhaustive: boolean;
  /** The trials so far, by their plans' keys. It grows. */
  known: Map<string, Trial>;
  /** Further faults will be added to the plan. */
  isExtended(this: void, due: Due): boolean;
  /** Hears of each plan that has run or is covered. */
  settled(due: Due): void;
  note(text: string): void;
}

/** Gives out the search's plans by priority, less those that another trial covers, and keeps the levels' counts. */
export class PlanQueue {
  /** Plans whose shared trial broke something or came to no verdict, until each has had its own. */
  readonly suspects = new Set<Due>();
  /** While set, only the plans that come `first` are given out. */
  held = false;
  readonly check: CoverCheck;
  exhaustive: boolean;
  private turn = 0;
  private readonly lines = PRIORITIES.map(() => ({ dues: [] as Due[], next: 0 }));
  private readonly underWay = new Map<string, Due[]>();
  /** By each of `Decision.keys`: the plans that wait for the trial which is to show that. */
  private readonly waiting = new Map<string, Due[]>();
  private readonly claims = new Map<Due, string[]>();
  private readonly covered = new Set<Due>();
  private readonly classes: FaultClasses;
  private readonly precedents: Precedents;
  private readonly sharing: SharedTrials;

  constructor(private readonly options: QueueOptions) {
    this.exhaustive = options.exhaustive;
    this.classes = new FaultClasses(options.isExtended);
    this.precedents = new Precedents(this.classes, options.isExtended);
    this.sharing = new SharedTrials(this.classes);
    this.check = new CoverCheck(options.seed);
    for (const trial of options.known.values()) this.check.see(trial);
  }

  add(dues: Iterable<Due>, priority: Priority): void {
    for (const due of dues) {
      this.lines[PRIORITIES.indexOf(priority)]!.dues.push(due);
      if (!this.exhaustive && !this.options.isExtended(due)) this.sharing.add(due);
    }
  }

  /** Each gets a trial of its own, ahead of the others. */
  addSingly(dues: Due[]): void {
    for (const due of dues) {
      due.single = true;
      this.reopen(due);
    }
    this.add(dues, 'first');
  }

  /** The plan to start now. More may come of the trials that are under way. */
  next(): Plan | undefined {
    for (let due = this.take(); due; due = this.take()) {
      const pinned = this.options.known.get(planKey(due.plan));
      if (pinned) this.ran(due, pinned);
      if (pinned || !this.claim(due)) continue;
      const members = this.exhaustive ? [due] : this.sharing.around(due, (other) => this.claim(other));
      const plan = members.length > 1 ? sharedPlan(members) : due.plan;
      this.underWay.set(planKey(plan), members);
      return plan;
    }
  }

  sharedBy(plan: Plan): number | undefined {
    const { length } = this.underWay.get(planKey(plan))!;
    return length > 1 ? length : undefined;
  }

  /** Whether nothing came of a shared trial's faults. All but one have to be absorbed, as two wrong results could cancel out. */
  wentAsExpected(trial: Trial, journal: Journal): boolean {
    const { ending, operations } = outlineOf(journal);
    const { parent } = this.underWay.get(planKey(trial.plan))![0]!;
    return (
      !this.exhaustive &&
      brokeNothing(trial) &&
      !trial.raced &&
      !this.check.hasNewDoubt(trial) &&
      ending === parent!.ending &&
      [...operations].filter(([id, { swallowed }]) => swallowed !== parent!.operations.get(id)!.swallowed)
        .length <= 1
    );
  }

  hear(trial: Trial, journal: Journal): void {
    const members = this.underWay.get(planKey(trial.plan))!;
    const surprised = members.length > 1 && !this.wentAsExpected(trial, journal);
    this.underWay.delete(planKey(trial.plan));
    if (members.length > 1) this.sharing.ended(!surprised);
    if (surprised) {
      this.check.seeShared(trial);
      for (const due of members) {
        due.state = 'open';
        if (!brokeNothing(trial) && trial.verdict !== 'skipped') this.suspects.add(due);
      }
      return this.addSingly(members);
    }
    for (const due of members) {
      if (!this.exhaustive) this.learn(due, trial, journal);
      if (members.length > 1) {
        this.release(due);
        this.cover(due, { trial, outcome: trial.outcome });
      } else this.ran(due, trial);
    }
    if (members.length > 1) members[0]!.level.shared = (members[0]!.level.shared ?? 0) + 1;
  }

  private take(): Due | undefined {
    const [first, soon, later, beside] = this.lines;
    const rest = ++this.turn % TURNS === 0 ? [beside!, later!] : [later!, beside!];
    for (const line of this.held ? [first!] : [first!, soon!, ...rest]) {
      while (line.next < line.dues.length) {
        const due = line.dues[line.next++]!;
        if (due.state === 'open') return due;
      }
    }
  }

  /** Whether the plan needs a trial now. If so it counts as started. If not, it is covered or waits. */
  private claim(due: Due): boolean {
    const { cover, keys } = this.decide(due);
    const others = keys.map((key) => this.waiting.get(key)).find(Boolean);
    if (!due.single && cover) this.cover(due, cover);
    else if (!due.single && others) {
      due.state = 'waiting';
      others.push(due);
    } else {
      due.state = 'started';
      if (others || this.claims.has(due)) return true;
      for (const key of keys) this.waiting.set(key, []);
      this.claims.set(due, keys);
      return true;
    }
    return false;
  }

  private decide(due: Due): Decision {
    if (this.exhaustive) return { keys: [] };
    const [same, alike] = [this.precedents.decide(due), this.classes.decide(due)];
    return { cover: same.cover ?? alike.cover, keys: [...same.keys, ...alike.keys] };
  }

  private release(due: Due): void {
    const keys = this.claims.get(due) ?? [];
    const others = keys.flatMap((key) => this.waiting.get(key)!).filter(({ state }) => state === 'waiting');
    this.claims.delete(due);
    for (const key of keys) this.waiting.delete(key);
    for (const other of others) this.reopen(other);
    this.add(others, 'soon');
  }

  private learn(due: Due, trial: Trial, journal: Journal): void {
    this.precedents.learn(due, trial, outlineOf(journal));
    const isAlike = this.classes.learn(due, trial, outlineOf(journal));
    this.sharing.learn(due, trial.verdict === 'violated');
    if (isAlike) return;
    const { identity } = operationOf(due)!;
    this.uncover((other) => operationOf(other)?.identity === identity && !other.cover!.trial.shared);
  }

  private ran(due: Due, trial: Trial): void {
    const mismatch = due.cover && !this.exhaustive && this.check.mismatch(trial, due.cover);
    this.check.see(trial);
    this.options.known.set(planKey(trial.plan), trial);
    this.suspects.delete(due);
    this.release(due);
    due.state = 'ran';
    due.level.notRun--;
    due.level[trial.verdict === 'skipped' ? 'cannotFire' : 'ran']++;
    if (mismatch) {
      this.options.note(
        `Every plan got a trial of its own, since ${trial.id} ${mismatch}, unlike the trial that was to cover it.`,
      );
      this.exhaustive = true;
      this.uncover(() => true);
    }
    this.settle(due, { trial, outcome: trial.outcome });
  }

  private cover(due: Due, cover: Cover): void {
    const isNew = due.cover === undefined;
    due.state = 'covered';
    due.cover = cover;
    due.level.notRun--;
    due.level.covered = (due.level.covered ?? 0) + 1;
    this.covered.add(due);
    if (isNew && this.check.draws(due)) this.addSingly([due]);
    else this.settle(due, cover);
  }

  private settle(due: Due, cover: Cover): void {
    const { alike = [] } = due;
    due.alike = undefined;
    if (this.exhaustive) this.add(alike, 'later');
    else if (isDecided(cover.trial)) for (const other of alike) this.cover(other, cover);
    else {
      // What cannot fire on the middle round cannot on its like. After an inconclusive trial, the run cannot pass.
      due.level.notRun -= alike.length;
      due.level.cannotFire += alike.length;
    }
    this.options.settled(due);
  }

  private uncover(test: (due: Due) => boolean): void {
    const dues = [...this.covered].filter(test);
    for (const due of dues) this.reopen(due);
    this.add(dues, 'later');
  }

  private reopen(due: Due): void {
    if (this.covered.delete(due)) {
      due.level.covered!--;
      due.level.notRun++;
    } else if (due.state !== 'waiting') return;
    due.state = 'open';
  }
}
