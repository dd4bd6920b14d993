import { planKey, type Plan } from '../core/plan.js';
import { Random } from '../core/random.js';
import type { Level } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing, isDecided } from '../core/verdict.js';
import { childrenOf, type Candidate } from './candidates.js';
import { failuresFromLast, filledWave, mix, PAIRS, pairsOf, SINGLES } from './default-order.js';
import { containsFailing, isWanted, type Narrowing } from './left-out.js';
import { Minimum } from './minimum.js';
import { furtherOrders, hasTiming, ORDERS } from './orders.js';
import { prioritise, type Order } from './prioritise.js';
import type { TrialRunner } from './trial-runner.js';

export interface SearchOptions extends Narrowing {
  faults?: Record<string, boolean>;
  seed: number;
  /** Absent: single faults, then a failed step with a fault in a compensation. */
  depth?: number;
  /** How many deeper plans to draw at random. */
  sample?: number;
  maxTime?: number;
  /** How many more trials may start. */
  trialsLeft: () => number;
  /** Time is up, or one finding was all that was asked for. */
  stop: () => boolean;
  order?: Order;
}

const SAMPLE_WAVE = 50;
/** Enough plans to have one of each kind among them. */
const FIRST_ROUND = 48;
/** If a plan of the minimum cannot fire, another takes its place in the next round. */
const MINIMUM_ROUNDS = 3;
/** Up to this many failures all run first. Their pairs then need no wave of their own, which would end in a wait. */
const FEW_FAILURES = 32;
/** With trials longer than this, to run a step's failures by themselves would leave the machine idle. */
const SLOW_MS = 2000;

/** A plan that is due, with the level that counts it. */
interface Due extends Candidate {
  level: Level;
}

/** Goes through plans by rising number of faults. Each trial's journal supplies the next depth's points. */
export class Search {
  readonly levels: Level[] = [];
  /** Every plan that has run, by its key. */
  readonly known = new Map<string, Trial>();
  /** The keys of the further orders of events that have come up. */
  private readonly orders = new Set<string>();
  private readonly started = new Set<Due>();
  private readonly random: Random;
  private minimum!: Minimum<Due>;

  constructor(
    private readonly runner: TrialRunner,
    private readonly options: SearchOptions,
    private readonly clean: Trial[],
  ) {
    this.random = new Random(options.seed);
    for (const trial of clean) this.remember(trial);
  }

  remember(trial: Trial): void {
    this.known.set(planKey(trial.plan), trial);
  }

  /** The single-fault plans, in the order they would run. */
  list(): Plan[] {
    return this.ordered(this.children(this.clean)).flatMap(({ plan }) =>
      isWanted(plan, this.options) ? plan : [],
    );
  }

  async run(): Promise<void> {
    const { depth, sample } = this.options;
    const singles = this.children(this.clean);
    const due = this.plansOf(SINGLES, singles);
    const failures = depth === 1 ? [] : failuresFromLast(due, singles);
    this.minimum = new Minimum(
      this.clean.map((trial) => this.runner.journal(trial)),
      this.known,
      failures,
    );
    this.owing(due, []);
    let trials = await (depth === undefined ? this.runDefault(due, failures) : this.runDepth(due));
    for (let faults = 2; faults <= (depth ?? 0) && trials.length > 0; faults++)
      trials = await this.runDepth(
        this.owing(this.plansOf(`${faults} faults`, this.children(trials)), trials),
      );
    if (depth !== undefined) await this.runOrders([...this.known.values()], depth);
    if (sample) await this.runSample(trials, sample);
  }

  private children(parents: Trial[]): Candidate[] {
    return childrenOf(parents, this.runner, this.options.faults);
  }

  /** The minimum, and then single faults with pairs among them, so that any beginning is a good sample. */
  private async runDefault(due: Due[], failures: Due[]): Promise<Trial[]> {
    const whole = !this.mayBeCut();
    const first = [
      ...this.minimum.next({ compensations: false }),
      ...(whole && failures.length <= FEW_FAILURES ? failures : []),
    ];
    const mostlyWaits = whole && this.clean.some(({ durationMs }) => durationMs > SLOW_MS);
    const trials = await this.runPlans(mostlyWaits ? filledWave([...new Set(first)], due) : first);
    trials.push(...(await this.runMinimum({ compensations: false })));

    const unpaired = new Set(failures);
    const newPairs = (): Due[] => {
      const ran = [...unpaired].filter((each) => this.started.has(each) && unpaired.delete(each));
      const parents = ran.flatMap(({ plan }) => this.known.get(planKey(plan)) ?? []);
      return this.owing(
        this.plansOf(PAIRS, pairsOf(parents, this.clean, this.runner, this.options.faults)),
        parents,
      );
    };
    const reached = newPairs();
    trials.push(...(await this.runPlans(this.minimum.probes())));
    const pairs = [...reached, ...newPairs()];
    trials.push(...(await this.runMinimum({ compensations: true })));

    const others = due.filter((each) => !this.started.has(each));
    const rest = [...this.minimum.next({ compensations: true }), ...mix(others, pairs)];
    // Timing faults lead to further plans, which a search that is cut short should come to as well.
    const timing = others.filter(({ plan }) => hasTiming(plan.faults));
    trials.push(
      ...(await this.runPlans(timing.length > 0 ? [...rest.slice(0, FIRST_ROUND), ...timing] : rest)),
    );
    await this.runOrders(trials);
    const later = [...(await this.runPlans(rest)), ...(await this.runPlans(newPairs()))];
    await this.runOrders(later);
    return [...trials, ...later];
  }

  private async runDepth(due: Due[]): Promise<Trial[]> {
    const first = await this.runMinimum({ compensations: true });
    return [...first, ...(await this.runPlans([...this.minimum.next({ compensations: true }), ...due]))];
  }

  private mayBeCut(): boolean {
    return this.options.maxTime !== undefined || this.options.trialsLeft() < Infinity;
  }

  /** Under a limit it runs by itself, or slower plans would start beside it and use up the time. */
  private async runMinimum(which: { compensations: boolean }): Promise<Trial[]> {
    const trials: Trial[] = [];
    for (let round = 0; round < MINIMUM_ROUNDS && this.mayBeCut(); round++)
      trials.push(...(await this.runPlans(this.minimum.next(which))));
    return trials;
  }

  /** Takes the plans into the minimum. With `grep` or `order`, the user has chosen what comes first. */
  private owing(due: Due[], parents: Trial[]): Due[] {
    if (this.options.grep === undefined && !this.options.order) this.minimum.add(due, parents);
    this.noteLacks();
    return due;
  }

  /** The run may end at any moment, so this is always up to date. */
  private noteLacks(): void {
    const lacks = this.options.grep === undefined ? this.minimum.lacks() : [];
    this.levels[0]!.lacks = lacks.length > 0 ? lacks : undefined;
  }

  /** The orders of events that these trials bring out, and those that theirs do in turn. */
  private async runOrders(parents: Trial[], mostFaults = Infinity): Promise<void> {
    const candidates = parents
      .filter((trial) => hasTiming(trial.plan.faults) && isDecided(trial))
      .flatMap((parent) => {
        const clean = this.clean.find(({ plan }) => plan.input === parent.plan.input);
        if (!clean) return [];
        return furtherOrders(this.runner.journal(parent), this.runner.journal(clean), this.options.faults);
      })
      .filter(
        ({ plan }) =>
          plan.faults.length <= mostFaults && this.orders.size < this.orders.add(planKey(plan)).size,
      );
    if (candidates.length > 0)
      await this.runOrders(await this.runPlans(this.plansOf(ORDERS, candidates)), mostFaults);
  }

  /** Sorted first, since the order of a journal's entries varies where branches run in parallel. */
  private ordered(candidates: Candidate[]): Candidate[] {
    const keyed = candidates.map((candidate) => ({ candidate, key: planKey(candidate.plan) }));
    const sorted = keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ candidate }) => candidate);
    return (this.options.order ?? prioritise)(sorted, this.random);
  }

  /** Counts the candidates under their level, and returns those that are to run, in order. */
  private plansOf(name: string, candidates: Candidate[]): Due[] {
    let level = this.levels.find((each) => each.name === name);
    if (!level)
      this.levels.push(
        (level = { name, plans: 0, ran: 0, containsFailing: 0, cannotFire: 0, filtered: 0, notRun: 0 }),
      );

    const wanted = candidates.filter(({ plan }) => isWanted(plan, this.options));
    const open = wanted.filter(({ plan }) => !containsFailing(plan, this.known));
    level.plans += candidates.length;
    level.filtered += candidates.length - wanted.length;
    level.containsFailing += wanted.length - open.length;
    level.notRun += open.length;
    return this.ordered(open).map((candidate) => ({ ...candidate, level }));
  }

  /** Leaves out those that have been started before. */
  private async runPlans(given: Due[]): Promise<Trial[]> {
    const due = given.filter((each) => this.started.size < this.started.add(each).size);
    if (due.length === 0) return [];
    const levels = new Map(due.map(({ plan, level }) => [planKey(plan), level]));
    const each = (trial: Trial): void => {
      const level = levels.get(planKey(trial.plan))!;
      this.remember(trial);
      level.notRun--;
      level[trial.verdict === 'skipped' ? 'cannotFire' : 'ran']++;
      this.noteLacks();
    };
    const { trialsLeft, stop } = this.options;
    const plans = due.map(({ plan }) => plan);
    const pinned = plans.flatMap((plan) => this.known.get(planKey(plan)) ?? []);
    pinned.forEach(each);
    const fresh = plans.filter((plan) => !this.known.has(planKey(plan))).slice(0, Math.max(0, trialsLeft()));
    const title = [...new Set(due.map(({ level }) => level.name))].join(', and ');
    return [...pinned, ...(await this.runner.run(title, fresh, { stop, each }))];
  }

  /** Adds a random fault to a random plan that passed. Those that pass in turn can be drawn, so plans deepen. */
  private async runSample(deepest: Trial[], count: number): Promise<void> {
    const parents = deepest.filter(brokeNothing);
    while (count > 0 && this.options.trialsLeft() > 0 && !this.options.stop()) {
      const wave = new Map<string, Candidate>();
      for (let draws = 0; draws < 10 * SAMPLE_WAVE && wave.size < Math.min(count, SAMPLE_WAVE); draws++) {
        const parent = this.random.pick(parents);
        const drawn = parent && this.random.pick(this.children([parent]));
        if (!drawn || this.known.has(planKey(drawn.plan)) || containsFailing(drawn.plan, this.known))
          continue;
        if (isWanted(drawn.plan, this.options)) wave.set(planKey(drawn.plan), drawn);
      }
      if (wave.size === 0) return;
      count -= wave.size;
      const trials = await this.runPlans(this.plansOf('a random sample of deeper plans', [...wave.values()]));
      parents.push(...trials.filter(brokeNothing));
    }
  }
}
