import type { AttemptInfo } from '../core/attempt.js';
import type { KeyRecord } from '../core/observation.js';
import { shortHash } from '../protocols/http/write-identity.js';
import type { LiveAttempt } from './engine.js';
import type { LiveCall } from './live-call.js';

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

/** Notes a call's key, to compare with those of its later attempts. */
export function recordKey(
  call: LiveCall,
  key: string,
  { info, ownCalls }: Pick<LiveAttempt, 'info' | 'ownCalls'>,
): KeyRecord {
  call.key = key;
  const earlier = ownCalls.flatMap(({ at, key }) =>
    key && at.call === call.at.call && at.attempt < call.at.attempt ? key : [],
  );
  return keyRecord(key, info, earlier);
}
