import type { AttemptInfo } from '../core/attempt.js';
import type { KeyRecord } from '../core/journal.js';
import { shortHash } from '../protocols/http/write-identity.js';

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
    hash: shortHash(key),
    hasRunId: key.includes(runId) || undefined,
    hasAttempt: earlier.some((each) => countsOn(key, each)) || undefined,
  };
}
