// A local activity never passes through the server. But its worker records a marker once it has ended.
import { entriesOf } from '../../core/journal.js';
import { parseJson } from '../../core/parse-json.js';
import type { Recorder } from '../../core/recorder.js';
import { messageOf, type Command } from './messages.js';

type Marker = NonNullable<Command['recordMarkerCommandAttributes']>;

export function isLocalActivity(marker?: Marker | null): marker is Marker {
  return /^(core_)?local_?activity$/i.test(marker?.markerName ?? '');
}

/** As Core, Go and Java write it. Nothing if a codec has made it unreadable. */
export function activityOf({ details }: Marker): string | undefined {
  const read = (key: string): unknown =>
    parseJson(Buffer.from(details?.[key]?.payloads?.[0]?.data ?? []).toString());
  const data = read('data') as { activity_type?: unknown; ActivityType?: unknown } | undefined;
  const name = data?.activity_type ?? data?.ActivityType ?? read('type');
  return typeof name === 'string' ? name : undefined;
}

/** Puts it in the journal as one attempt, so that a local step counts as done and a local compensation as run. */
export function recordLocalActivity(
  recorder: Recorder,
  activity: string,
  marker: Marker,
  follows: string[],
): void {
  const earlier = entriesOf(recorder, 'attempt-started').filter(({ at }) => at.activity === activity);
  const at = {
    activity,
    occurrence: Math.max(0, ...earlier.map((entry) => entry.at.occurrence)) + 1,
    attempt: 1,
  };
  const result = marker.failure ? 'failed' : 'ok';
  recorder.add({
    type: 'attempt-started',
    at,
    local: true,
    temporalAttempt: 1,
    maximumAttempts: 1,
    follows,
    past: true,
  });
  recorder.add({ type: 'attempt-ran', at, result, runs: 1 });
  recorder.add({
    type: 'attempt-ended',
    at,
    result,
    error: marker.failure ? messageOf(marker.failure) : undefined,
  });
}
