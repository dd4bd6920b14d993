import { z } from 'zod';
import { UsageError } from '../core/errors.js';
import { inTime } from '../core/wait.js';
import type { Stage } from '../run/environment.js';

export function patienceMs({ suite }: Stage): number {
  return suite.definition.patienceMs ?? 60_000;
}

/** The answer of one of the suite's own functions, which must not hang the run. */
export function ask<T>(stage: Stage, name: string, answer: T): Promise<Awaited<T>> {
  return inTime(patienceMs(stage), `${stage.suite.source}: ${name}`, answer);
}

/** Likewise, for an answer that has to fit a schema. */
export async function askFor<T>(
  stage: Stage,
  name: string,
  answer: unknown,
  schema: z.ZodType<T>,
): Promise<T> {
  const { data, error } = schema.safeParse(await ask(stage, name, answer));
  if (!error) return data;
  throw new UsageError(`${stage.suite.source}: ${name} returned the wrong shape:\n${z.prettifyError(error)}`);
}
