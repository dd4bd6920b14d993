import type { History, HistoryEvent } from '../../core/history.js';

/** Such as `event 11 (ActivityTaskScheduled pay)`. */
export function describeEvent(event: HistoryEvent): string {
  const [key, attributes] = Object.entries(event).find(
    ([name, value]) => name.endsWith('EventAttributes') && value,
  )! as [string, { activityType?: { name: string }; workflowType?: { name: string }; markerName?: string }];
  const type = key[0]!.toUpperCase() + key.slice(1, -'EventAttributes'.length);
  const name = (attributes.activityType ?? attributes.workflowType)?.name ?? attributes.markerName;
  return `event ${String(event.eventId)} (${[type, name].filter(Boolean).join(' ')})`;
}

/** Temporal's errors seldom name the event, so this finds the shortest beginning of the history that fails. */
export async function firstDifference(
  { events }: History,
  replay: (part: History) => Promise<Error | undefined>,
): Promise<HistoryEvent> {
  let [good, bad] = [0, events!.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (await replay({ events: events!.slice(0, middle) })) bad = middle;
    else good = middle;
  }
  return events![bad - 1]!;
}
