import { expect } from 'vitest';
import { commandsFor } from '../../dist/chaos/core/commands.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { judge } from '../../dist/chaos/invariants/judge.js';
import { ownInvariant } from '../../dist/chaos/invariants/own.js';
import { explainFindings } from '../../dist/chaos/run/explain-findings.js';
import { findingsIn } from '../../dist/chaos/search/findings.js';
import { report, trial } from './reports.ts';

/** The findings of a run whose trials had these journals. */
export function findingsOf(journals, others = []) {
  const trials = journals.map((each, index) =>
    trial(`trial ${index}`, 'violated', {
      ...{ plan: each.plan, faults: each.plan.faults.map(() => ({ fired: true })), journal: each },
      violations: judge(each, [...INVARIANTS, ownInvariant('stock adds up')]).violations,
    }),
  );
  const run = report({ trials: [...trials, ...others], findings: findingsIn(trials, commandsFor()) });
  explainFindings(run, { journalOf: (each) => each.journal, log: (line) => expect.fail(line) });
  return run.findings;
}
