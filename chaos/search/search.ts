import { hasDeploy, planKey, type Plan } from '../core/plan.js';
import type { Switches } from '../core/fault-settings.js';
import { Random } from '../core/random.js';
import type { Level } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing, isDecided } from '../core/verdict.js';
import { childrenOf, type Candidate } from './candidates.js';
import {
  changedFirst,
  failsStep,
  failuresFromLast,
  PAIRS,
  pairsOf,
  SINGLES,
  slowOnesSooner,
} from './default-order.js';
import { drawWave, SAMPLE } from './deeper-sample.js';
import { DEPLOYS } from './deploys.js';
import { drain, type Limits } from './drain.js';
import { lastFault, type Due } from './due.js';
import { containsFailing, isWanted } from './left-out.js';
import { Levels, type LevelOptions } from './levels.js';
import { Minimum } from './minimum.js';
import { furtherOrders, hasTiming, ORDERS } from './orders.js';
import { PlanQueue } from './plan-queue.js';
import { firstOfEachKind } from './prioritise.js';
import type { TrialRunner } from './trial-runner.js';

export interface SearchOptions extends LevelOptions, Limits {
  faults?: Switches;
  seed: number;
  /** Absent: single faults, then a failed step with a fault in a compensation. */
  depth?: number;
  /** How many deeper plans to draw at random. */
  sample?: number;
  maxTime?: number;
  note?: (text: string) => void;
}

/** If a plan of the minimum cannot fire, another takes its place in the next round. */
const MINIMUM_ROUNDS = 3;

/** Says which plans are due, by rising number of faults. Each trial's journal supplies the next depth's points. */
export class Search {
  readonly levels: Level[];
  /** Every plan that has had a trial of its own, by its key. */
  readonly known = new Map<string, Trial>();
  /** The plans with a deploy, whose points are the earlier code's. */
  deploys: Candidate[] = [];
  /** The keys of the further orders of events that have come up. */
  private readonly orders = new Set<string>();
  /** Plans that make a step fail, and have yet to run or be covered. */
  private readonly failing = new Set<Due>();
  /** Trials to which no further fault has been added yet. */
  private parents: Trial[] = [];
  private readonly random: Random;
  private readonly exhaustive: boolean;
  private readonly stages: Levels;
  private queue!: PlanQueue;
  private readonly checked: Trial[] = [];
  private minimum!: Minimum<Due>;

  constructor(
    private readonly runner: TrialRunner,
    private readonly options: SearchOptions,
    private readonly clean: Trial[],
  ) {
    this.random = new Random(options.seed);
    // With `grep`, the user has chosen the plans.
    this.exhaustive = Boolean(options.exhaustive) || options.grep !== undefined;
    this.stages = new Levels(runner, { ...options, exhaustive: this.exhaustive }, this.known, this.random);
    this.levels = this.stages.all;
    for (const trial of clean) this.remember(trial);
  }

  remember(trial: Trial): void {
    this.known.set(planKey(trial.plan), trial);
  }

  /** The single-fault plans, in the order they would run. */
  list(): Plan[] {
    return this.stages
      .ordered([...this.children(this.clean), ...this.deploys])
      .flatMap(({ plan }) => (isWanted(plan, this.options) ? plan : []));
  }

  async run(): Promise<void> {
    const { depth, sample, seed, note = () => {} } = this.options;
    const { known, exhaustive } = this;
    this.queue = new PlanQueue({
      ...{ seed, known, exhaustive, note },
      isExtended: ({ plan }) => plan.faults.length < (depth ?? 0),
      settled: (due) => this.settled(due),
    });
    const candidates = this.children(this.clean);
    const singles = this.stages.add(SINGLES, candidates);
    const failures = depth === 1 ? [] : failuresFromLast(singles, candidates);
    const journals = this.clean.map((trial) => this.runner.journal(trial));
    this.minimum = new Minimum(journals, known, failures);
    this.owing(singles, []);
    // They are about what the pull request has changed, so no limit may leave them out unnoticed.
    if (this.deploys.length > 0) this.queue.addSingly(this.stages.add(DEPLOYS, this.deploys));
    await (depth === undefined ? this.runDefault(singles, failures) : this.runDepth(singles));
    for (let faults = 2; faults <= (depth ?? 0) && this.parents.length > 0; faults++) {
      const parents = this.parents.splice(0);
      await this.runDepth(this.owing(this.stages.add(`${faults} faults`, this.children(parents)), parents));
    }
    if (depth !== undefined) {
      for (const trial of [...known.values()]) this.addOrders(trial);
      await this.drain();
    }
    const { brokenTogether } = this.queue.check;
    if (brokenTogether && this.queue.suspects.size === 0) note(brokenTogether);
    if (sample) await this.runSample(sample);
  }

  private children(parents: Trial[]): Candidate[] {
    return childrenOf(parents, this.runner, this.options.faults);
  }

  private get mayBeCut(): boolean {
    return this.options.maxTime !== undefined || this.options.trialsLeft() < Infinity;
  }

  /** The minimum comes first, and then what leads to further plans, so that any beginning is a good sample. */
  private async runDefault(singles: Due[], failures: Due[]): Promise<void> {
    const timing = singles.filter(({ plan }) => hasTiming(plan.faults));
    // Their trials supply the compensations' points, so nothing else can stand for them.
    for (const due of failures) this.failing.add(Object.assign(due, { single: true }));
    this.stages.add(PAIRS, []);
    for (const trial of this.clean) this.addOrders(trial);
    await this.runMinimum({ compensations: false });
    if (this.mayBeCut) {
      this.addPairs();
      this.queue.addSingly(this.minimum.probes());
      await this.drain();
      this.addPairs();
      await this.runMinimum({ compensations: true });
      // A shared trial that goes wrong is run again in parts, for which a limit may leave no room.
      const firsts = firstOfEachKind(singles).map((due) => Object.assign(due, { single: true }));
      const rest = changedFirst([...timing, ...failures, ...singles], this.options.changed);
      this.queue.add([...firsts, ...rest], 'later');
    } else {
      this.queue.add([...failures, ...timing], 'soon');
      this.queue.add(slowOnesSooner(singles), 'later');
    }
    this.queue.held = false;
    await this.drain();
  }

  private async runDepth(dues: Due[]): Promise<void> {
    await this.runMinimum({ compensations: true });
    this.queue.add(this.mayBeCut ? dues : slowOnesSooner(dues), 'later');
    this.queue.held = false;
    await this.drain();
  }

  /** Under a limit it runs by itself, or slower plans would start beside it and use up the time. */
  private async runMinimum(which: { compensations: boolean }): Promise<void> {
    if (!this.mayBeCut) return this.queue.addSingly(this.minimum.next({ compensations: false }));
    this.queue.held = true;
    for (let round = 0; round < MINIMUM_ROUNDS; round++) {
      this.queue.addSingly(this.minimum.next(which));
      await this.drain();
    }
  }

  private settled(due: Due): void {
    const trial = due.state === 'ran' ? this.known.get(planKey(due.plan)) : undefined;
    if (due.level.name === DEPLOYS) return;
    this.failing.delete(due);
    const isDeep = this.options.depth !== undefined;
    // What follows a plan that ran only to check its cover has been searched under that cover.
    if (trial && (isDeep || (due.level.name === SINGLES && failsStep(due))))
      (due.single && due.cover ? this.checked : this.parents).push(trial);
    if (this.queue.exhaustive) this.parents.push(...this.checked.splice(0));
    // Faults share trials best where there is most to undo, so the longest failures have to be among them.
    if (!isDeep && this.failing.size === 0) this.addPairs();
    if (trial && (isDeep ? due.level.name === ORDERS : due.level.name !== SAMPLE)) this.addOrders(trial);
  }

  private addPairs(): void {
    const parents = this.parents.splice(0);
    if (parents.length === 0) return;
    const pairs = this.stages.add(PAIRS, pairsOf(parents, this.clean, this.runner, this.options.faults));
    const size = ({ parent }: Due): number => parent?.operations.size ?? 0;
    const longestFirst = this.owing(pairs, parents).toSorted((a, b) => size(b) - size(a));
    const { changed } = this.options;
    this.queue.add(
      this.mayBeCut ? changedFirst(longestFirst, changed) : slowOnesSooner(longestFirst),
      'beside',
    );
    if (this.mayBeCut && !this.queue.held) this.queue.addSingly(this.minimum.next({ compensations: true }));
  }

  /** The orders of events that a trial brings out. */
  private addOrders(parent: Trial): void {
    const clean = this.clean.find(({ plan }) => plan.input === parent.plan.input);
    if (!clean || !(parent === clean || hasTiming(parent.plan.faults)) || !isDecided(parent)) return;
    const { runner, orders, options } = this;
    const candidates = furtherOrders(runner.journal(parent), runner.journal(clean), options.faults).filter(
      ({ plan }) =>
        plan.faults.length <= (options.depth ?? Infinity) && orders.size < orders.add(planKey(plan)).size,
    );
    if (candidates.length > 0) this.queue.add(this.stages.add(ORDERS, candidates), 'soon');
  }

  /** Takes the plans into the minimum. With `grep` or `order`, the user has chosen what comes first. */
  private owing(dues: Due[], parents: Trial[]): Due[] {
    if (this.options.grep === undefined && !this.options.order) this.minimum.add(dues, parents);
    this.noteLacks();
    return dues;
  }

  /** A limit may end the run at any moment, so this is always up to date. */
  private noteLacks(): void {
    if (!this.mayBeCut || this.options.grep !== undefined) return;
    const suspects = new Set([...this.queue.suspects].map((due) => lastFault(due).at.activity));
    const lacks = [
      ...this.minimum.lacks(),
      ...[...suspects].map((activity) => ({ activity, fault: 'suspect fault' as const })),
    ];
    this.levels[0]!.lacks = lacks.length > 0 ? lacks : undefined;
  }

  private drain(): Promise<void> {
    return drain(this.queue, this.runner, this.levels, this.options, () => this.noteLacks());
  }

  /** Adds a random fault to a random plan that passed. Those that pass in turn can be drawn, so plans deepen. */
  private async runSample(count: number): Promise<void> {
    const { depth, trialsLeft, stop } = this.options;
    const parents = [...this.known.values()].filter(
      (trial) => brokeNothing(trial) && !hasDeploy(trial.plan) && trial.plan.faults.length >= (depth ?? 1),
    );
    const isNew = ({ plan }: Candidate): boolean =>
      !this.known.has(planKey(plan)) && !containsFailing(plan, this.known) && isWanted(plan, this.options);
    while (count > 0 && trialsLeft() > 0 && !stop()) {
      const wave = drawWave(count, this.random, parents, (parent) => this.children([parent]), isNew);
      if (wave.size === 0) return;
      count -= wave.size;
      this.queue.add(this.stages.add(SAMPLE, [...wave.values()]), 'later');
      await this.drain();
      parents.push(...[...wave.keys()].flatMap((key) => this.known.get(key) ?? []).filter(brokeNothing));
    }
  }
}
