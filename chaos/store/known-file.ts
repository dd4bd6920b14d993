import { existsSync } from 'node:fs';
import { z } from 'zod';
import { planSchema } from '../core/plan.js';
import { formatVersion, readJson, replaceFile } from './json-file.js';

export const KNOWN_FILE = 'saga-chaos.known.json';

const reason = z.string().trim().min(1, 'Give a reason');

const knownSchema = z.strictObject({
  formatVersion,
  /** Plans that every run of their suite tries first. */
  pinned: z.array(z.strictObject({ suite: z.string(), plan: planSchema })).default([]),
  /** Findings that are shown but do not fail a run. */
  accepted: z
    .array(
      z.strictObject({
        finding: z.string(),
        steps: z.array(z.string()).default([]),
        alsoBreaks: z.array(z.string()).default([]),
        /** Absent in files from before it was kept. The finding is then accepted whatever causes it. */
        causedBy: z.array(z.string()).optional(),
        reason,
      }),
    )
    .default([]),
  /** Questions whose harmless answer the user has taken, for these activities or calls. */
  acceptedQuestions: z
    .array(
      z.strictObject({
        question: z.string(),
        about: z.array(z.string()),
        steps: z.array(z.string()).optional(),
        reason,
      }),
    )
    .optional(),
});

export type Known = z.infer<typeof knownSchema>;
export type Accepted = Pick<Known, 'accepted' | 'acceptedQuestions'>;

/** Only a file that the user named has to exist. */
export function readKnown(file?: string): Known {
  if (file === undefined && !existsSync(KNOWN_FILE)) return { formatVersion: 1, pinned: [], accepted: [] };
  return readJson(file ?? KNOWN_FILE, knownSchema);
}

export function changeKnown(file: string, change: (known: Known) => void): void {
  const known = existsSync(file) ? readKnown(file) : knownSchema.parse({ formatVersion: 1 });
  change(known);
  replaceFile(file, `${JSON.stringify(known, null, 2)}\n`);
}
