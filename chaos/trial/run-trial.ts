import { kindOf } from '../faults/kinds.js';
import type { Violation } from '../invariants/invariant.js';
import { judge } from '../invariants/judge.js';
import { compensationsOf, entriesOf, hasFired } from '../journal.js';
import type { Journal } from '../journal.js';
import { describePlace, describePlan, trialId } from '../plan.js';
import type { Plan } from '../plan.js';
import { runOnce } from './run-once.js';
import type { Execution } from './run-once.js';
import type { Stage } from './stage.js';

export interface Trial {
  id: string;
  suite: string;
  /** `skipped`: a fault's point was never reached, so the plan says nothing either way. */
  verdict: 'passed' | 'violated' | 'inconclusive' | 'skipped';
  /** Why it is inconclusive or skipped. */
  reason?: string;
  outcome: string;
  faults: { kind: string; at: string; fired: boolean; symptom?: string }[];
  compensations: string[];
  /** With no ledger to read: the activities that ran to a good end more than once. */
  repeated?: string[];
  violations: Violation[];
  plan: Plan;
  workflowId: string;
  /** Paths inside the run's folder. */
  journal?: string;
  history?: string;
  tries: number;
  durationMs: number;
}

const TRIES = 3;

/** Traffic to a declared proxy can be told from another trial's only by keeping trials apart. */
export function needsOwnWorker({ world }: Stage, plan: Plan): boolean {
  return Object.keys(world.proxies ?? {}).length > 0 || plan.faults.some((fault) => kindOf(fault).alone);
}

function reached(journal: Journal, index: number): boolean {
  const has = (type: 'fault-struck' | 'fault-moot'): boolean =>
    entriesOf(journal, type).some(({ fault }) => fault === index);
  return has('fault-struck') && !has('fault-moot');
}

export function verdictOf(
  journal: Journal,
  invariants: Parameters<typeof judge>[1],
): Pick<Trial, 'verdict' | 'reason' | 'violations'> {
  const { violations, undecided } = judge(journal, invariants);
  if (violations.length > 0) return { verdict: 'violated', violations };
  if (undecided.length > 0) return { verdict: 'inconclusive', reason: undecided.join('; '), violations };

  const missed = journal.plan.faults.findIndex((_, index) => !hasFired(journal, index));
  if (missed < 0) return { verdict: 'passed', violations };
  const fault = describePlan(journal.plan)[missed]!;
  return reached(journal, missed)
    ? { verdict: 'inconclusive', reason: `no symptom was seen of ${fault}`, violations }
    : {
        verdict: 'skipped',
        reason: `the trial never came to ${fault}, or left it nothing to hit`,
        violations,
      };
}

/** Runs a plan until it gives a verdict. After a miss, it gets a worker to itself. */
export async function runTrial(
  stage: Stage,
  plan: Plan,
  alone: boolean,
): Promise<{ trial: Trial; execution: Execution }> {
  const { suite, workers, network } = stage;
  const startedAt = performance.now();
  let inconclusive: { trial: Trial; execution: Execution } | undefined;

  for (let tries = 1; ; tries++) {
    const own = alone || tries > 1 || needsOwnWorker(stage, plan);
    const execution = await workers.use(own, (worker) => runOnce(stage, worker, plan, tries - 1));
    const { journal, workflowId } = execution;
    journal.lastTry = tries === TRIES;
    const trial: Trial = {
      id: trialId(suite.name, plan),
      suite: suite.name,
      ...verdictOf(journal, suite.invariants),
      outcome: journal.outcome,
      faults: plan.faults.map((fault, index) => ({
        kind: fault.kind,
        at: describePlace(fault),
        fired: hasFired(journal, index),
        symptom: entriesOf(journal, 'fault-fired').find((entry) => entry.fault === index)?.symptom,
      })),
      compensations: compensationsOf(journal),
      repeated: journal.repeated,
      ...{ plan, workflowId, tries },
      durationMs: Math.round(performance.now() - startedAt),
    };
    // A dying Toxiproxy breaks connections that the plan did not, and that must not be laid on the saga.
    if (trial.verdict !== 'passed') await network.check();
    if (trial.verdict === 'passed' || trial.verdict === 'violated') return { trial, execution };
    if (trial.verdict === 'inconclusive') inconclusive = { trial, execution };
    if (tries === TRIES) return inconclusive ?? { trial, execution };
  }
}
