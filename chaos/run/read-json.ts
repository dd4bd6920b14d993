import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { UsageError } from '../errors.js';

/** Reads a file that a user may have edited. `TextDecoder` drops the byte-order mark that some editors add. */
export function readJson<T>(file: string, schema: z.ZodType<T>): T {
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(readFileSync(file)));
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
