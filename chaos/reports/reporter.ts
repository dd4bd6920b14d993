import type { Report } from '../core/report.js';

/** Writes any files of its own into the run's folder, and returns the text for stdout. */
export type Reporter = (report: Report, folder: string) => string;
