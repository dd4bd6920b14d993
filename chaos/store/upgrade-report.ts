import { causeId } from '../core/finding.js';
import type { Report } from '../core/report.js';
import { unique } from '../core/unique.js';

/** Fills in what an earlier release did not save, so that no other code has to know of its forms. */
export function upgradeReport(report: Report): Report {
  report.questions ??= [];
  for (const finding of report.findings)
    finding.causedBy ??= unique(
      report.trials.flatMap(({ id, plan }) =>
        id === finding.trial || finding.trials.includes(id) ? causeId(plan) : [],
      ),
    );
  return report;
}
