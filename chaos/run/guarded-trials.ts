import { explain, UsageError } from '../core/errors.js';
import { hasDeploy, type Plan } from '../core/plan.js';
import { within } from '../core/wait.js';
import type { Engine, TrialWorker } from '../trial/engine.js';
import type { LiveTrial } from '../trial/live-trial.js';
import type { Execution } from '../trial/run-once.js';
import { runTrial, trialOf, type Tried } from '../trial/run-trial.js';
import { mayBeStuck } from '../trial/stuck.js';
import type { TrialContext } from '../trial/trial-context.js';
import { failTrial, requireNoError } from '../trial/trial-error.js';
import { withoutOldFlaws } from './deploy/deploy-trial.js';

const TRIES = 2;
/** If this many plans in a row end in errors, the next ones would too. */
const MOST_IN_A_ROW = 5;
const CLEAN_UP_MS = 10_000;

/** What is known of a plan that has yet to get its verdict. */
interface UnderWay {
  context: TrialContext;
  /** The sagas of its latest try, its own first. */
  sagas: LiveTrial[];
  /** What an earlier try showed. */
  suspicion?: string;
}

/** A trial that an error has ended must not leave its faults, its workflows or its attempts to the others. */
async function clearAway(trial: LiveTrial): Promise<void> {
  trial.options.path?.trials.delete(trial.id);
  trial.schedule.holds.releaseAll();
  await Promise.allSettled([trial.finish(), trial.saga.close()]);
}

function inconclusive(plan: Plan, { context, sagas: [live] }: UnderWay, reason: string): Tried {
  const { suite, engine } = context;
  const execution: Execution = {
    engine: engine.name,
    journal: {
      plan,
      steps: suite.definition.steps ?? {},
      entries: [...(live?.recorder.entries ?? [])],
      outcome: 'unfinished',
      left: [],
    },
    workflow: {
      namespace: suite.world.client.options.namespace,
      workflowId: live?.id ?? '',
      taskQueue: live?.options.worker.taskQueue ?? '',
    },
    restMs: live?.recorder.ms ?? 0,
    cutShort: [],
  };
  const verdict = { verdict: 'inconclusive', reason, violations: [] as [] } as const;
  return { trial: { ...trialOf(suite.name, execution), ...verdict }, execution };
}

/** Runs trials so that neither an error nor the end of the run's time can make one vanish. */
export class GuardedTrials {
  private readonly underWay = new Map<Plan, UnderWay>();
  private errorsInARow = 0;

  constructor(private readonly runOne = runTrial) {}

  /** As `runTrial`. Rejects only for an error that every trial would meet. */
  async run(context: TrialContext, plan: Plan, alone: boolean, mostTries?: number): Promise<Tried> {
    const { deploys } = context;
    if (deploys && hasDeploy(plan))
      return withoutOldFlaws(deploys, await this.run(deploys.context, plan, alone, mostTries));
    const state: UnderWay = { suspicion: this.underWay.get(plan)?.suspicion, context, sagas: [] };
    this.underWay.set(plan, state);
    // What the simulator cannot run goes to Temporal.
    const isLastResort = context.engine.name === 'temporal';
    for (let tries = 1; ; tries++) {
      try {
        const tried = await this.runOne(this.watched(state), plan, alone, mostTries);
        if (isLastResort) this.errorsInARow = 0;
        const seen = tried.trial.violations.find(({ followsFrom }) => !followsFrom);
        if (seen) state.suspicion = `Temporal had yet to confirm "${seen.title}"`;
        return tried;
      } catch (error) {
        if (error instanceof UsageError) throw error;
        await context.network.check();
        state.suspicion ??= `its first try had ended in an error: ${explain(error)}`;
        if (isLastResort && tries < TRIES) continue;
        if (plan.faults.length === 0 || (isLastResort && ++this.errorsInARow >= MOST_IN_A_ROW)) throw error;
        return inconclusive(plan, state, `it could not be run: ${explain(error)}`);
      }
    }
  }

  /** How far the plan's latest try has come. */
  attemptsOf(plan: Plan): number {
    return this.underWay.get(plan)?.sagas[0]?.attempts.length ?? 0;
  }

  /** The plan has its verdict. */
  settle(plan: Plan): void {
    this.underWay.delete(plan);
  }

  /** The trial to report of a plan that the run cannot wait for, if anything was amiss with it. */
  cutOff(plan: Plan): Tried | undefined {
    const state = this.underWay.get(plan);
    const why = state && (state.sagas.map(mayBeStuck).find(Boolean) ?? state.suspicion);
    return why ? inconclusive(plan, state, `--max-time ran out, and ${why}`) : undefined;
  }

  private watched(state: UnderWay): TrialContext {
    const { context } = state;
    const { engine } = context;
    let sagas: LiveTrial[] = [];

    async function guard<T>(worker: TrialWorker, work: (worker: TrialWorker) => Promise<T>): Promise<T> {
      sagas = state.sagas = [];
      const result = await work(worker).catch(async (error: unknown) => {
        await within(CLEAN_UP_MS, Promise.all(sagas.map(clearAway)));
        if (worker.alone) await worker.kill();
        throw error;
      });
      for (const { recorder } of sagas) requireNoError(recorder);
      // Its silence from now on means nothing, while the plan waits for its next try.
      state.sagas = [];
      const stuck = sagas.flatMap(({ recorder }) => recorder.entries).find((entry) => entry.type === 'stuck');
      state.suspicion ??= stuck?.reason;
      return result;
    }

    const watching: Engine = {
      name: engine.name,
      withWorker: (alone, work) => engine.withWorker(alone, (worker) => guard(worker, work)),
      saga(id, worker, observer) {
        sagas.push(observer as LiveTrial);
        return engine.saga(id, worker, observer);
      },
    };
    const fail = (error: unknown): void =>
      sagas[0] ? failTrial(sagas[0].recorder, error, context.fail) : context.fail(error);
    return { ...context, engine: watching, fail };
  }
}
