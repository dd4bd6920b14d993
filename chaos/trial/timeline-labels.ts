// What a trial's workflows write on their timelines in Temporal UI.
import { describePoint, onEventPath, type Plan } from '../core/plan.js';
import { undosOf, type Steps } from '../core/steps.js';
import { CHILD, EVENT_FAULTS } from '../core/trial-memo.js';

/** `workflowsOf` has the types of child workflow that each activity has been seen to run in. */
export function timelineLabels(
  steps: Steps,
  { faults }: Plan,
  workflowsOf: Map<string, Set<string>>,
): Record<string, string> {
  const labels = new Map<string, string>(
    Object.keys(steps).flatMap((step) => undosOf(steps, step).map((undo) => [undo, `undo ${step}`] as const)),
  );
  const add = (key: string, title: string, text: string): unknown =>
    labels.set(key, labels.has(key) ? `${labels.get(key)}, ${text}` : `${title}: ${text}`);

  for (const { kind, at } of faults.filter(({ second }) => !second)) {
    const text = `${kind} on ${describePoint(at)}`;
    if (at.event) {
      add(EVENT_FAULTS, onEventPath(at) ? 'event fault' : 'fault', text);
      continue;
    }
    add(`${at.activity} ${at.occurrence}`, 'fault', kind);
    for (const type of workflowsOf.get(at.activity) ?? []) add(CHILD + type, `fault in ${type}`, text);
  }
  return Object.fromEntries(labels);
}
