import { trialId } from '../core/plan.js';
import type { Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { extend } from '../search/candidates.js';
import { readJournal } from '../store/run-folder.js';

/**
 * A plan that had no trial of its own, in the form of one with no journal. Its id names the trial that it adds a fault
 * to, and that trial's journal has its point.
 */
export function coveredPlan(folder: string, { trials, suites }: Report, id: string): Trial | undefined {
  for (const parent of trials) {
    const stem = parent.plan.faults.length > 0 ? `${parent.id}+` : parent.id.replace(/clean$/, '');
    if (!id.startsWith(stem) || id.includes('+', stem.length) || !parent.journal) continue;
    const { suite, namespace, outcome } = parent;
    const switches = suites.find(({ name }) => name === suite)?.faultSwitches;
    const { plan } =
      extend(readJournal(folder, parent), switches).find((each) => trialId(suite, each.plan) === id) ?? {};
    if (!plan) continue;
    const untried = { faults: [], compensations: [], violations: [], tries: 0, durationMs: 0 };
    return {
      id,
      suite,
      plan,
      namespace,
      outcome,
      verdict: 'passed',
      workflowId: '',
      taskQueue: '',
      ...untried,
    };
  }
}
