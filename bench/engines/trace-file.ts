// Traces go through files, since workers are other processes, and some are killed.
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { TRIAL_IDS } from '../../chaos/core/plan.js';

/** Lines by section. Only within a section is their order fixed. */
export type Trace = Record<string, string[]>;

/** The environment variable that names the files' folder. */
export const TRACE_FOLDER = 'ENGINES_TRACE_FOLDER';

function fileOf(trial: string): string {
  return join(process.env[TRACE_FOLDER]!, `${trial}.jsonl`);
}

export function writeLine(workflowId: string, section: string, index: number, text: string): void {
  appendFileSync(fileOf(workflowId.match(TRIAL_IDS)![0]), `${JSON.stringify([section, index, text])}\n`);
}

/** Reads a trial's trace, less the ids that differ from trial to trial, and deletes its file. */
export function takeTrace(trial: string): Trace {
  const file = fileOf(trial);
  const lines = existsSync(file) ? readFileSync(file, 'utf8').replaceAll(trial, 'root').split('\n') : [];
  rmSync(file, { force: true });
  const trace: Trace = {};
  for (const line of lines.filter(Boolean)) {
    const [section, index, text] = JSON.parse(line) as [string, number, string];
    (trace[section] ??= [])[index] = text;
  }
  return trace;
}
