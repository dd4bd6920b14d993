import type { Report } from '../core/report.js';
import { github } from './github.js';
import { junit } from './junit.js';
import type { Reporter, ReporterOptions } from './reporter.js';
import { terminal } from './terminal.js';

/** `report.json` and `report.html` are written whichever are chosen. */
export const REPORTERS: Record<string, Reporter> = {
  json: (report) => `${JSON.stringify(report, null, 2)}\n`,
  junit,
  github,
  terminal,
};

/** The text for stdout. It ends with the terminal's, unless it is to be JSON. */
export function runReporters(
  names: string[] = [],
  report: Report,
  folder: string,
  options?: ReporterOptions,
): string {
  const chosen = names.includes('json') ? names : [...names, 'terminal'];
  return Object.entries(REPORTERS)
    .map(([name, reporter]) => (chosen.includes(name) ? reporter(report, folder, options) : ''))
    .join('');
}
