import { groupBy } from '../core/group-by.js';
import { entriesOf, type Entry, type Journal } from '../core/journal.js';
import type { AttemptResult } from '../core/observation.js';
import { describePoint, isMessage, pointId, type Point } from '../core/plan.js';
import { undoneBy } from '../core/steps.js';
import type { Mark } from '../operations/rows.js';
import { runEnd } from '../search/event-order.js';
import { describeEffect } from './effect-words.js';

export interface Moment {
  ms: number;
  /** The activity or the service at which it happened. */
  where: string;
  kind: 'attempt' | 'compensation' | 'call' | 'failure' | 'fault' | 'effect';
  text: string;
}

export const RESULTS: Record<AttemptResult, string> = {
  ok: 'succeeded',
  failed: 'failed',
  refused: 'failed with an error that is not retried',
  lost: 'was lost with its worker',
};

/** A journal as people read it: a line for each thing that happened. */
export function timeline(journal: Journal, marks: Mark[]): Moment[] {
  const effects = groupBy(marks, ({ place }) => `${place}`);
  const { steps, plan, entries } = journal;
  const services = new Map(
    entriesOf(journal, 'call').map(({ at, service, protocol }) => [pointId(at), service ?? protocol]),
  );
  const whereIs = (at: Point): string =>
    at.event
      ? isMessage(at)
        ? at.event === 'timer'
          ? 'workflow'
          : 'messages'
        : 'events'
      : at.call && services.has(pointId(at))
        ? `${at.activity} → ${services.get(pointId(at))}`
        : at.activity;
  const struckAt = new Map<number, string>();

  function momentOf(entry: Entry): [kind: Moment['kind'], text: string, where?: string] | undefined {
    switch (entry.type) {
      case 'attempt-started': {
        const undone = undoneBy(steps, entry.at.activity);
        const text = `attempt ${entry.at.attempt} started`;
        return undone.length > 0
          ? ['compensation', `${text}, to undo ${undone.join(', ')}`]
          : ['attempt', text];
      }
      case 'attempt-ended': {
        const text = `attempt ${entry.at.attempt} ${RESULTS[entry.result]}`;
        return [entry.result === 'ok' ? 'call' : 'failure', entry.error ? `${text}: ${entry.error}` : text];
      }
      case 'call':
        return ['call', entry.at.call!];
      case 'call-ended':
        return entry.error ? ['failure', entry.error] : undefined;
      case 'exchange':
        return (entry.status ?? 0) >= 400 ? ['failure', `answered ${entry.status}`] : undefined;
      case 'event':
        return ['call', `${entry.at.event} ${entry.at.activity}, attempt ${entry.at.attempt}`];
      case 'event-answered':
        return entry.result === 'accepted' ? undefined : ['failure', `${entry.at.activity}: ${entry.result}`];
      case 'heartbeat':
        return ['call', `heartbeat ${entry.at.nth}`];
      case 'message':
        return ['call', `${describePoint(entry.at)} sent${entry.at.attempt > 1 ? ' again' : ''}`];
      case 'message-answered':
        return entry.result === 'accepted'
          ? ['call', `${describePoint(entry.at)} accepted`]
          : [
              'failure',
              `${describePoint(entry.at)} ${entry.result === 'closed' ? 'found the workflow closed' : 'refused'}`,
            ];
      case 'timer-fired':
        return ['call', 'a timer fired', 'workflow'];
      case 'run-closed':
        return [
          entry.handlers.length + entry.children.length > 0 ? 'failure' : 'call',
          runEnd(entry),
          'workflow',
        ];
      case 'event-stuck':
        return [
          'failure',
          `${entry.event} was still being sent after ${entry.deliveries} deliveries`,
          'events',
        ];
      case 'redriven':
        return ['call', `redrive ${entry.events.join(', ')}`, 'events'];
      case 'fault-struck': {
        const { kind, side, mode } = plan.faults[entry.fault]!;
        struckAt.set(entry.fault, whereIs(entry.at));
        return ['fault', `injected ${[kind, side, mode].filter(Boolean).join(', ')}`];
      }
      case 'fault-fired':
        return ['fault', entry.symptom, struckAt.get(entry.fault)];
      case 'fault-moot':
        return ['fault', 'it had nothing left to hit', struckAt.get(entry.fault)];
      case 'leak':
        return ['failure', entry.what, entry.activity];
      case 'worker-crashed':
      case 'replay-failed':
        return ['failure', entry.error];
      case 'worker-starved':
      case 'stuck':
      case 'disturbed':
        return ['failure', entry.reason];
      case 'own-invariant-failed':
        return ['failure', entry.message, entry.invariant];
    }
  }

  return entries.flatMap((entry, index) => {
    const { ms } = entry;
    const [kind, text = '', where] = momentOf(entry) ?? [];
    const rows = (effects.get(`${index}`) ?? []).map((effect): Moment => ({
      ms,
      where: journal.effects ? 'ledger' : 'effects',
      kind: 'effect',
      text: `${effect.step}: ${describeEffect(effect)}`,
    }));
    return kind
      ? [{ ms, where: where ?? ('at' in entry ? whereIs(entry.at) : 'worker'), kind, text }, ...rows]
      : rows;
  });
}
