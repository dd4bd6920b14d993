import { createHash } from 'node:crypto';
import { UsageError } from '../core/errors.js';
import { entriesOf } from '../core/journal.js';
import { planKey, pointId, sameOccurrence, trialId, withoutOne, type Plan } from '../core/plan.js';
import { Random } from '../core/random.js';
import type { Level } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing, isDecided } from '../core/verdict.js';
import { extend, type Candidate } from './candidates.js';
import { failsStep, failuresByStep, filledWave, mix, PAIRS, SINGLES } from './default-order.js';
import { furtherOrders, hasTiming, mayLeadTo, ORDERS } from './orders.js';
import { prioritise, type Order } from './prioritise.js';
import type { TrialRunner } from './trial-runner.js';

export interface SearchOptions {
  suite: string;
  faults?: Record<string, boolean>;
  seed: number;
  /** Absent: single faults, then a failed step with a fault in a compensation. */
  depth?: number;
  /** How many deeper plans to draw at random. */
  sample?: number;
  grep?: string;
  shard?: [index: number, count: number];
  /** How many more trials may start. */
  trialsLeft: () => number;
  /** Time is up, or one finding was all that was asked for. */
  stop: () => boolean;
  order?: Order;
}

const MOST_PLANS = 2_000_000;
const SAMPLE_WAVE = 50;
/** Enough plans to have one of each kind among them. */
const FIRST_ROUND = 48;
/** How many steps may fail ahead of all other plans, in search of one that sets off a compensation. */
const MOST_FIRST_STEPS = 3;
/** So few all run first. Their pairs then need no wave of their own, which would end in a wait for its slowest. */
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
  private readonly random: Random;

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
    return this.ordered(this.children(this.clean)).flatMap(({ plan }) => (this.wanted(plan) ? plan : []));
  }

  async run(): Promise<void> {
    const { depth, sample } = this.options;
    const singles = this.children(this.clean);
    let trials = await (depth === undefined
      ? this.runDefault(singles)
      : this.runPlans(this.plansOf(SINGLES, singles)));
    let deepest = trials;
    for (let faults = 2; faults <= (depth ?? 0) && trials.length > 0; faults++) {
      deepest = trials = await this.runPlans(this.plansOf(`${faults} faults`, this.children(trials)));
    }
    if (depth !== undefined) await this.runOrders([...this.known.values()], depth);
    if (sample) await this.runSample(deepest, sample);
  }

  private children(parents: Trial[]): Candidate[] {
    const candidates = new Map<string, Candidate>();
    for (const parent of parents.filter(isDecided)) {
      for (const candidate of extend(this.runner.journal(parent), this.options.faults)) {
        const key = planKey(candidate.plan);
        if (!candidates.has(key)) candidates.set(key, candidate);
      }
      if (candidates.size > MOST_PLANS) {
        throw new UsageError(
          `The next depth has over ${MOST_PLANS} plans. Lower --depth, and go on with --sample.`,
        );
      }
    }
    return [...candidates.values()];
  }

  /** Single faults with pairs among them, so that a search that is cut short has tried compensations too. */
  private async runDefault(singles: Candidate[]): Promise<Trial[]> {
    const due = this.plansOf(SINGLES, singles);
    const failures = due.filter(failsStep);
    const fullest = this.clean.find(({ outcome }) => outcome === 'completed') ?? this.clean[0];
    const byStep = failuresByStep(failures, singles, fullest?.plan.input).slice(0, MOST_FIRST_STEPS);
    const whole = this.options.trialsLeft() === Infinity;
    const waves = whole && failures.length <= FEW_FAILURES ? [failures] : byStep;
    const mostlyWaits = whole && (fullest?.durationMs ?? 0) > SLOW_MS;
    const [first, trials] = [[] as Due[], [] as Trial[]];
    for (const wave of mostlyWaits ? [filledWave(waves.flat(), due)] : waves) {
      first.push(...wave);
      trials.push(...(await this.runPlans(wave)));
      if (this.pairs(first.filter(failsStep)).length > 0) break;
    }

    const others = due.filter((each) => !first.includes(each));
    const pairs = this.plansOf(PAIRS, this.pairs(first.filter(failsStep)));
    // Timing faults lead to further plans, which a search that is cut short should come to as well.
    const timing = others.filter(({ plan }) => hasTiming(plan.faults));
    const early = mix(others, pairs).filter((each, index) => index < FIRST_ROUND || timing.includes(each));
    const late = mix(others, pairs).filter((each) => !early.includes(each));
    const timed = await this.runPlans(timing.length > 0 ? early : [...early, ...late]);
    await this.runOrders([...trials, ...timed]);
    const later = timing.length > 0 ? await this.runPlans(late) : [];
    const rest = this.pairs(failures.filter((each) => !first.includes(each)));
    later.push(...(await this.runPlans(this.plansOf(PAIRS, rest))));
    await this.runOrders(later);
    return [...trials, ...timed, ...later];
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

  /** Each fault in the compensations that these failures set off. Those that ran anyway are covered. */
  private pairs(failures: Candidate[]): Candidate[] {
    return this.clean.flatMap((clean) => {
      const ranAnyway = entriesOf(this.runner.journal(clean), 'attempt-started');
      const failed = failures.flatMap(
        ({ plan }) => (plan.input === clean.plan.input && this.known.get(planKey(plan))) || [],
      );
      return this.children(failed).filter(
        ({ place }) =>
          place.role === 'compensation' && !ranAnyway.some(({ at }) => sameOccurrence(at, place.at)),
      );
    });
  }

  private wanted(plan: Plan): boolean {
    const { suite, grep, shard } = this.options;
    const id = trialId(suite, plan);
    // The plans that lead to the one asked for have to run, or its points are never found.
    if (grep !== undefined && !id.includes(grep) && !grep.startsWith(`${id}+`) && !mayLeadTo(plan, id, grep))
      return false;
    if (!shard) return true;
    const first = `${plan.input}/${pointId(plan.faults[0]!.at)}/${plan.faults[0]!.kind}`;
    return createHash('sha256').update(first).digest().readUInt32BE() % shard[1] === shard[0] - 1;
  }

  private containsFailing(plan: Plan): boolean {
    return withoutOne(plan).some((part) => {
      const { verdict, raced } = this.known.get(planKey(part)) ?? {};
      // A hold makes certain what a race left to chance.
      const settlesRace = raced && hasTiming(plan.faults);
      return (verdict === 'violated' && !settlesRace) || this.containsFailing(part);
    });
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

    const wanted = candidates.filter(({ plan }) => this.wanted(plan));
    const open = wanted.filter(({ plan }) => !this.containsFailing(plan));
    level.plans += candidates.length;
    level.filtered += candidates.length - wanted.length;
    level.containsFailing += wanted.length - open.length;
    level.notRun += open.length;
    return this.ordered(open).map((candidate) => ({ ...candidate, level }));
  }

  private async runPlans(due: Due[]): Promise<Trial[]> {
    const levels = new Map(due.map(({ plan, level }) => [planKey(plan), level]));
    const each = (trial: Trial): void => {
      const level = levels.get(planKey(trial.plan))!;
      this.remember(trial);
      level.notRun--;
      level[trial.verdict === 'skipped' ? 'cannotFire' : 'ran']++;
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
        if (!drawn || this.known.has(planKey(drawn.plan)) || this.containsFailing(drawn.plan)) continue;
        if (this.wanted(drawn.plan)) wave.set(planKey(drawn.plan), drawn);
      }
      if (wave.size === 0) return;
      count -= wave.size;
      const trials = await this.runPlans(this.plansOf('a random sample of deeper plans', [...wave.values()]));
      parents.push(...trials.filter(brokeNothing));
    }
  }
}
