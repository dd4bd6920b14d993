import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../errors.js';
import { planSchema } from '../plan.js';
import type { Plan } from '../plan.js';
import { nearest } from '../suite/nearest.js';
import { readJson } from './read-json.js';
import { RUNS } from './run-folder.js';

const trialSchema = z.object({ id: z.string(), suite: z.string(), plan: planSchema });

const savedRunSchema = z.object({
  formatVersion: z.literal(1, 'It was written by a newer saga-chaos'),
  suites: z.array(z.object({ name: z.string(), source: z.string() })),
  trials: z.array(trialSchema),
  skipped: z.array(trialSchema),
  findings: z.array(z.object({ id: z.string(), steps: z.array(z.string()) })),
});

type SavedRun = z.infer<typeof savedRunSchema>;

/** Looks in the given run, or else in the default folder's runs, newest first. */
function find<T>(
  what: string,
  id: string,
  folder: string | undefined,
  entries: (run: SavedRun) => [string, T][],
): T {
  const saved = (existsSync(RUNS) ? readdirSync(RUNS) : []).sort().reverse();
  const reports = folder
    ? [join(folder, 'report.json')]
    : saved.map((name) => join(RUNS, name, 'report.json')).filter((file) => existsSync(file));
  if (reports.length === 0) throw new UsageError(`There is no run in ${RUNS}. Name one with --run.`);

  let hint = '';
  for (const file of reports) {
    const found = new Map(entries(readJson(file, savedRunSchema)));
    if (found.has(id)) return found.get(id)!;
    hint ||= nearest(id, [...found.keys()]);
  }
  throw new UsageError(`There is no ${what} "${id}" in ${folder ?? RUNS}.${hint}`);
}

export function findTrial(id: string, folder?: string): { suite: string; source: string; plan: Plan } {
  return find('trial', id, folder, ({ trials, skipped, suites }) =>
    [...trials, ...skipped].map(({ id, suite, plan }) => [
      id,
      { suite, plan, source: suites.find(({ name }) => name === suite)?.source ?? suite },
    ]),
  );
}

export function findFinding(id: string, folder?: string): { steps: string[] } {
  return find('finding', id, folder, ({ findings }) => findings.map((finding) => [finding.id, finding]));
}
