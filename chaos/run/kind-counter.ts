import type { Journal } from '../core/journal.js';
import type { SuiteCoverage } from '../core/report.js';
import { kindOf } from '../faults/kinds.js';
import { PointCoverage } from '../reports/point-coverage.js';
import type { Suite } from '../suite/suite.js';
import { UNFELT_FAULTS } from './command-limits.js';

/** Returns the function that hears of each journal, and notes the kinds of fault that could land at its points. */
export function kindCounter(coverage: SuiteCoverage, definition: Suite): (journal: Journal) => void {
  const points = new PointCoverage(coverage);
  // No line in `faults` would have these tried.
  const isBeyondReach = (kind: string): boolean => {
    const { needs } = kindOf({ kind });
    return Boolean(
      (needs && !definition[needs]) || (definition.workerCommand && UNFELT_FAULTS.includes(kind)),
    );
  };
  return (journal) => {
    if (!points.see(journal)) return;
    coverage.applicableFaultKinds = Object.fromEntries(
      [...points.kinds()].filter(([kind]) => !isBeyondReach(kind)),
    );
  };
}
