import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { UsageError } from '../core/errors.js';

/** Below the longest string that Node can hold. */
const MOST_BYTES = 500_000_000;

/** Reads a file that a user may have edited. `TextDecoder` drops the byte-order mark that some editors add. */
export function readJson<T>(file: string, schema: z.ZodType<T>): T {
  let json: unknown;
  try {
    if (statSync(file).size > MOST_BYTES) throw new Error(`it is over ${MOST_BYTES / 1e6} MB`);
    const bytes = readFileSync(file);
    // Windows PowerShell redirects a command's output as UTF-16.
    json = JSON.parse(new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes));
  } catch (cause) {
    throw new UsageError(`Could not read ${file}`, { cause });
  }
  const { data, error } = schema.safeParse(json);
  if (error)
    throw new UsageError(
      `${file} is not as expected:\n${z.prettifyError({ issues: error.issues.slice(0, 5) })}`,
    );
  return data;
}

/** A reader finds the old file or the new one, never a part. */
export function replaceFile(file: string, text: string): void {
  const part = `${file}.${process.pid}.part`;
  writeFileSync(part, text);
  renameSync(part, file);
}

export const formatVersion = z.literal(1, 'Expected 1; a higher number was written by a newer saga-chaos');
