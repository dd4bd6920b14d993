import type { Reporter } from './report.js';
import { terminal } from './terminal.js';

/** Each gives the text for stdout. `report.json` is written whichever is chosen. */
export const REPORTERS: Record<string, Reporter> = {
  terminal,
  json: (report) => `${JSON.stringify(report, null, 2)}\n`,
};
