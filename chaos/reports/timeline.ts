import { entriesOf, type Entry, type Journal } from '../core/journal.js';
import { pointId, sameAttempt, type Point } from '../core/plan.js';
import { effectiveAttempts } from '../trial/inferred-effects.js';

export interface Moment {
  ms: number;
  lane: string;
  kind: 'attempt' | 'compensation' | 'call' | 'failure' | 'fault' | 'effect';
  text: string;
}

export const [EVENTS, LEDGER] = ['events', 'ledger'];

/** A ledger has no times, so a step's n-th row goes where the step, or its compensation, got through for the n-th time. */
function effectsByPlace(journal: Journal): Map<number, Moment[]> {
  const { effects = [], steps, entries } = journal;
  const landed = effectiveAttempts(journal);
  const placed = new Map<number, Moment[]>();
  const seen = new Map<string | null | undefined, number>();
  for (const { step, type, detail } of effects) {
    const activity = type === 'done' ? step : steps[step];
    const nth = seen.get(activity) ?? 0;
    seen.set(activity, nth + 1);
    const at = landed.filter((each) => each.at.activity === activity)[nth]?.at;
    const index = entries.findLastIndex(
      (entry) =>
        entry.type === 'attempt-ran' && entry.at.activity === activity && (!at || sameAttempt(entry.at, at)),
    );
    const place = index < 0 ? entries.length - 1 : index;
    const text = `${step} ${type}${detail ? `: ${detail}` : ''}`;
    placed.set(place, [
      ...(placed.get(place) ?? []),
      { ms: entries[place]?.ms ?? 0, lane: LEDGER, kind: 'effect', text },
    ]);
  }
  return placed;
}

/** A journal as people read it, with a lane for each agent or step, and for each service. */
export function timeline(journal: Journal): Moment[] {
  const { steps, plan, entries } = journal;
  const undone = (activity: string): string | undefined =>
    Object.keys(steps).find((step) => steps[step] === activity);
  const services = new Map(
    entriesOf(journal, 'call').map(({ at, service, protocol }) => [
      pointId(at),
      service ?? (protocol === 'tcp' ? at.call : protocol),
    ]),
  );
  const agentOf = ({ activity }: Point): string => (undone(activity) ?? activity).split('.')[0]!;
  const laneOf = (at: Point): string => (at.event ? EVENTS : (services.get(pointId(at)) ?? agentOf(at)));
  const struckAt = new Map<number, Point>();

  function momentOf(entry: Entry): Omit<Moment, 'ms'> | undefined {
    switch (entry.type) {
      case 'attempt-started': {
        const { activity, attempt } = entry.at;
        return {
          lane: laneOf(entry.at),
          kind: undone(activity) ? 'compensation' : 'attempt',
          text: `${activity}, attempt ${attempt}`,
        };
      }
      case 'attempt-ended':
        if (entry.result === 'ok')
          return { lane: laneOf(entry.at), kind: 'call', text: `${entry.at.activity} succeeded` };
        return {
          lane: laneOf(entry.at),
          kind: 'failure',
          text: [`${entry.at.activity}: ${entry.result}`, entry.error].filter(Boolean).join(': '),
        };
      case 'call':
        return { lane: laneOf(entry.at), kind: 'call', text: entry.at.call! };
      case 'call-ended':
        return entry.error ? { lane: laneOf(entry.at), kind: 'failure', text: entry.error } : undefined;
      case 'exchange':
        return (entry.status ?? 0) >= 400
          ? { lane: laneOf(entry.at), kind: 'failure', text: `answered ${entry.status}` }
          : undefined;
      case 'event':
        return {
          lane: EVENTS,
          kind: 'call',
          text: `${entry.at.event} ${entry.at.activity}, attempt ${entry.at.attempt}`,
        };
      case 'event-answered':
        return entry.result === 'accepted'
          ? undefined
          : { lane: EVENTS, kind: 'failure', text: `${entry.at.activity}: ${entry.result}` };
      case 'redriven':
        return { lane: EVENTS, kind: 'call', text: `redrive ${entry.events.join(', ')}` };
      case 'fault-struck': {
        const { kind, side, mode } = plan.faults[entry.fault]!;
        struckAt.set(entry.fault, entry.at);
        return { lane: laneOf(entry.at), kind: 'fault', text: [kind, side, mode].filter(Boolean).join(', ') };
      }
      case 'fault-fired':
        return { lane: laneOf(struckAt.get(entry.fault)!), kind: 'fault', text: entry.symptom };
      case 'leak':
        return { lane: 'worker', kind: 'failure', text: `${entry.activity}: ${entry.what}` };
      case 'worker-crashed':
      case 'replay-failed':
        return { lane: 'worker', kind: 'failure', text: entry.error };
      case 'worker-starved':
      case 'stuck':
      case 'disturbed':
        return { lane: 'worker', kind: 'failure', text: entry.reason };
    }
  }

  const effects = effectsByPlace(journal);
  return entries.flatMap((entry, index) => {
    const moment = momentOf(entry);
    return [...(moment ? [{ ms: entry.ms, ...moment }] : []), ...(effects.get(index) ?? [])];
  });
}
