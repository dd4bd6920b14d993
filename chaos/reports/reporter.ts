import { writeFileSync } from 'node:fs';
import { explain } from '../core/errors.js';
import { printable } from '../core/printable.js';
import type { Report } from '../core/report.js';

export interface ReporterOptions {
  /** Also show the table of faults by activity. */
  table?: boolean;
}

/** Writes any files of its own into the run's folder, and returns the text for stdout. */
export type Reporter = (report: Report, folder: string, options?: ReporterOptions) => string;

/** A file that cannot be written is worth a warning, but must not take the verdict's place. */
export function writeOrWarn(file: string, text: string, flag: 'a' | 'w'): void {
  try {
    writeFileSync(file, text, { flag });
  } catch (error) {
    console.error(printable(`saga-chaos: ${file} could not be written: ${explain(error)}`));
  }
}
