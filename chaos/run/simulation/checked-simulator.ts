import { hash } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';
import { explain, UsageError } from '../../core/errors.js';
import { entriesOf } from '../../core/journal.js';
import { trialId, type Plan } from '../../core/plan.js';
import { brokeNothing, isDecided } from '../../core/verdict.js';
import { within } from '../../core/wait.js';
import { canSimulate } from '../../engines/simulated/simulated-engine.js';
import { hangs, kindOf } from '../../faults/kinds.js';
import type { Engine } from '../../trial/engine.js';
import { needsOwnWorker, type Tried } from '../../trial/run-trial.js';
import type { TrialContext } from '../../trial/trial-context.js';
import type { GuardedTrials } from '../guarded-trials.js';
import { behaviourOf, difference, trialThatStands } from './behaviour.js';
import { OwnWorkers } from './own-workers.js';

/** One plan in this many is repeated on Temporal, whatever it did. */
const SAMPLE = 200;
/** A saga may go either of two ways by chance, so the engines disagree only if this many tries at each never match. */
const TRIES = 3;
const LONG_ATTEMPTS = 50;
const LOOK_MS = 500;

export interface CheckOptions {
  seed: number;
  /** How many trials may run on Temporal at once. */
  concurrency: number;
  guarded: GuardedTrials;
  /** The simulator is of no further use for this suite, and none of its verdicts may stand. */
  giveUp?(reason: string): void;
}

const decided = ({ trial }: Tried): boolean => isDecided(trial);

function reasonOf({ trial, execution }: Tried): string {
  const [disturbed] = entriesOf(execution.journal, 'disturbed');
  if (disturbed) return disturbed.reason;
  if (execution.raced) return 'a parallel branch raced with a failure or a cancellation';
  return trial.verdict === 'skipped' ? 'a fault had nothing to hit' : (trial.reason ?? '');
}

/** Each fault met its point and the invariants held, but a kill took a symptom with it, as it would on Temporal. */
function diedWithWorker({ trial, execution: { journal } }: Tried): boolean {
  const struck = new Set(entriesOf(journal, 'fault-struck').map(({ fault }) => fault));
  const killed = trial.faults.some(({ kind, fired }) => kind === 'worker-kill' && fired);
  return trial.verdict === 'skipped' && killed && struck.size === trial.faults.length;
}

/**
 * Runs plans on the simulator, and believes it only where Temporal has agreed. The first trial to behave in a new
 * way is repeated there, and so is a sample. Temporal also gets whatever the simulator cannot decide.
 */
export class CheckedSimulator {
  /** How many trials have run on both engines. */
  compared = 0;
  /** Why trials went to Temporal for want of a verdict, with how many did. */
  readonly declined = new Map<string, number>();
  /** Why it is of no further use. */
  gaveUp?: string;
  private skipsWaits = true;
  private readonly behaviours = new Map<string, Promise<unknown>>();
  private readonly confirmed = new Set<string>();
  private readonly kinds = new Set<string>();
  private readonly cleanInputs = new Set<string>();
  private readonly simulated: TrialContext;
  private readonly sharedWorker: LimitFunction;
  private readonly ownWorkers = new OwnWorkers();

  constructor(
    private readonly temporal: TrialContext,
    simulator: Engine,
    readonly options: CheckOptions,
  ) {
    this.simulated = { ...temporal, engine: simulator };
    this.sharedWorker = pLimit(options.concurrency);
  }

  async run(plan: Plan, shared = false): Promise<Tried> {
    if (!canSimulate(plan) || this.gaveUp) return this.onTemporal(plan, shared);
    if (plan.faults.length === 0) return this.runClean(plan);

    const tried = await this.simulateQuickly(plan);
    // Its faults will run singly, and Temporal is asked about those.
    if (shared && !brokeNothing(tried.trial)) return tried;
    if (diedWithWorker(tried) && !tried.execution.raced) return tried;
    if (!decided(tried) || tried.execution.raced) {
      const reason = reasonOf(tried);
      this.declined.set(reason, (this.declined.get(reason) ?? 0) + 1);
      return trialThatStands(tried, await this.onTemporal(plan, shared), false);
    }
    const behaviour = JSON.stringify(behaviourOf(tried));
    // A pass can be taken back later, but a violation is shown at once.
    for (let check; tried.trial.verdict === 'violated' && check !== this.behaviours.get(behaviour);)
      await (check = this.behaviours.get(behaviour));
    if (this.gaveUp) return this.onTemporal(plan);
    const isNew = !this.behaviours.has(behaviour);
    if (!this.isSampled(tried) && !isNew) return tried;

    const checking = this.compare(plan, tried).then((real) => {
      if (decided(real) && !difference(tried, real)) this.confirmed.add(behaviour);
      else if (isNew) this.behaviours.delete(behaviour);
      return this.gaveUp ? real : trialThatStands(tried, real, this.confirmed.has(behaviour));
    });
    if (isNew) this.behaviours.set(behaviour, checking);
    return checking;
  }

  private async runClean(plan: Plan): Promise<Tried> {
    const running = this.onTemporal(plan);
    const [real, early] = await Promise.all([running, this.simulateIfLong(plan, running)]);
    if (!brokeNothing(real.trial) || this.cleanInputs.has(plan.input)) return real;
    this.cleanInputs.add(plan.input);
    const tried = early ?? (await this.simulate(plan).catch((error: unknown) => explain(error)));
    if (typeof tried === 'string') this.giveUp(`it could not run ${real.trial.id}: ${tried}`);
    else if (decided(tried)) await this.compare(plan, tried, real);
    else this.giveUp(`it came to no verdict on ${real.trial.id}: ${reasonOf(tried)}`);
    return real;
  }

  /** Temporal would take a minute to come to the limit on a saga's length, which the simulator meets in seconds. */
  private async simulateIfLong(plan: Plan, running: Promise<unknown>): Promise<Tried | undefined> {
    const { guarded } = this.options;
    while (!(await within(LOOK_MS, running))) {
      if (this.cleanInputs.has(plan.input) || guarded.attemptsOf(plan) < LONG_ATTEMPTS) continue;
      const copy = { ...plan };
      return this.simulate(copy)
        .catch((error: unknown) => (error instanceof UsageError ? Promise.reject(error) : undefined))
        .finally(() => guarded.settle(copy));
    }
  }

  /** Returns Temporal's trial: one that was violated, if any was. */
  private async compare(plan: Plan, first: Tried, given?: Tried): Promise<Tried> {
    const [simulated, real] = [[first], [given ?? (await this.onTemporal(plan))]];
    const agree = (): boolean =>
      simulated.some((one) => real.some((other) => decided(one) && !difference(one, other)));
    while (real.every(decided) && !agree() && !this.gaveUp) {
      if (real.length === TRIES)
        this.giveUp(`on ${first.trial.id}, it and Temporal differ in ${difference(first, real[0]!)}`);
      else simulated.push(await this.simulate(plan));
      if (!agree() && !this.gaveUp) real.push(await this.onTemporal(plan));
    }
    if (hangs(plan) && simulated.length > 1) this.skipsWaits = false;
    if (real.every(decided)) this.compared++;
    return real.find(({ trial }) => trial.verdict === 'violated') ?? real[0]!;
  }

  /** The world outside does not skip time with an activity, so what is amiss after a skip has to show with none. */
  private async simulateQuickly(plan: Plan): Promise<Tried> {
    const tried = await this.simulate(plan, this.skipsWaits);
    if (!tried.execution.skippedWaits || brokeNothing(tried.trial)) return tried;
    if (this.confirmed.has(JSON.stringify(behaviourOf(tried)))) return tried;
    const patient = await this.simulate(plan);
    if (decided(tried) && difference(tried, patient)) this.skipsWaits = false;
    return patient;
  }

  private simulate(plan: Plan, skipsWaits = false): Promise<Tried> {
    const context = { ...this.simulated, skipsWaits };
    return this.ownWorkers.beside(() => this.options.guarded.run(context, plan, false, 1));
  }

  private onTemporal(plan: Plan, once = false): Promise<Tried> {
    const trial = (): Promise<Tried> =>
      this.options.guarded.run(this.temporal, plan, false, once ? 1 : undefined);
    return needsOwnWorker(this.temporal, plan) ? this.ownWorkers.run(trial) : this.sharedWorker(trial);
  }

  /** The sample has one plan for each kind of fault that the engine has a hand in. */
  private isSampled({ trial }: Tried): boolean {
    const known = this.kinds.size;
    for (const fault of trial.plan.faults)
      if (!['call', 'event'].includes(kindOf(fault).target)) this.kinds.add(fault.kind);
    return this.kinds.size > known || this.isDrawn(trial.plan);
  }

  private isDrawn(plan: Plan): boolean {
    const id = trialId(this.temporal.suite.name, plan);
    return hash('sha1', `${this.options.seed}/${id}`, 'buffer').readUInt32BE() % SAMPLE === 0;
  }

  giveUp(reason: string): void {
    if (!this.gaveUp) this.options.giveUp?.(reason);
    this.gaveUp ??= reason;
  }
}
