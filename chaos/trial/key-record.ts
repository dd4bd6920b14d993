import { hash } from 'node:crypto';
import type { AttemptInfo } from '../core/attempt.js';
import type { KeyRecord } from '../core/journal.js';

/** Whether the key is an earlier one with a number in it raised by one. */
function countsOn(key: string, earlier: string): boolean {
  const [now, before] = [key.split(/(\d+)/), earlier.split(/(\d+)/)];
  const changed = now.flatMap((part, index) =>
    part === before[index] ? [] : Number(part) - Number(before[index]),
  );
  return now.length === before.length && changed.length === 1 && changed[0] === 1;
}

/** What a journal keeps of an idempotency key. `earlier` are the keys of the same call in earlier attempts. */
export function keyRecord(
  key: string,
  { scheduling }: Pick<AttemptInfo, 'scheduling'>,
  earlier: string[],
): KeyRecord {
  const runId = scheduling.split('/')[0]!;
  return {
    hash: hash('sha256', key).slice(0, 16),
    hasRunId: key.includes(runId) || undefined,
    hasAttempt: earlier.some((each) => countsOn(key, each)) || undefined,
  };
}
