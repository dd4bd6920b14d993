import { inTime } from '../wait.js';
import type { Stage } from './stage.js';

export function patienceMs({ suite }: Stage): number {
  return suite.definition.patienceMs ?? 60_000;
}

/** The answer of one of the suite's own functions, which must not hang the run. */
export function ask<T>(stage: Stage, name: string, answer: T): Promise<Awaited<T>> {
  return inTime(patienceMs(stage), `${stage.suite.source}: ${name}`, answer);
}
