import { entriesOf, hasFired, type Journal } from '../core/journal.js';
import { attemptId, sameAttempt, type Point } from '../core/plan.js';
import { allUndos, undoneBy, undosOf } from '../core/steps.js';
import type { Violation } from '../core/verdict.js';
import { endStateOf } from '../invariants/end-state.js';
import { accountOf, roleOf } from '../operations/account.js';
import type { Mark } from '../operations/rows.js';
import { runEnd } from '../search/event-order.js';
import { RESULTS } from './timeline.js';

/** An attempt, one sending of an event, or a moment of the workflow's own. `from` and `to` are places in the order of events, not times. */
export interface Bar {
  from: number;
  to: number;
  /** Absent for a timer's firing and a run's end. */
  attempt?: number;
  /** `late`: no attempt, but an effect that came after its compensation. */
  state: 'ok' | 'failed' | 'open' | 'late';
  /** On the lanes of events: which one. */
  event?: string;
  result: string;
  effects: Mark['type'][];
}

export interface Lane {
  name: string;
  role: 'step' | 'compensation' | 'read' | 'other' | 'events';
  /** The steps that a compensation undoes. */
  undoes: string[];
  bars: Bar[];
  /** `fault` is its index in the plan. */
  faults: { place: number; fault: number }[];
  /** The invariants that broke here. */
  broke: string[];
  /** It is of the second of two sagas. */
  second?: true;
}

const EVENT_LANES = {
  publish: 'events published',
  deliver: 'events delivered',
  signal: 'signals',
  update: 'updates',
  start: 'starts',
  timer: 'timers',
  run: 'workflows',
};

/** Between attempts the saga only waits, so those gaps are drawn narrower. */
const [BUSY, IDLE] = [4, 1];

/** The activities that a violation is about. None, if it is about the saga as a whole. */
function culprits(journal: Journal, { invariant, cause = '', step, expected }: Violation): string[] {
  if (step) return [step];
  switch (invariant) {
    case 'once':
    case 'no-late-effect':
    case 'recovers':
      return [cause];
    case 'atomic':
    case 'honest': {
      if (cause.includes('/')) return [cause.slice(cause.indexOf('/') + 1)];
      const { present, missing } = endStateOf(journal);
      const steps = accountOf(journal).outcome === 'completed' ? missing.map((each) => each.step) : present;
      return steps.map(({ name }) => name);
    }
    case 'compensation-order':
      return allUndos(journal.steps).filter((undo) => expected.endsWith(` ${undo}`));
    case 'no-leak':
      return entriesOf(journal, 'leak').map(({ activity }) => activity);
    case 'terminates': {
      // If its last attempt went well, the saga is stuck in the workflow's own code.
      const last = entriesOf(journal, 'attempt-started').at(-1)?.at;
      const ended = entriesOf(journal, 'attempt-ended').find(({ at }) => last && sameAttempt(at, last));
      return last && ended?.result !== 'ok' ? [last.activity] : [];
    }
    case 'alive':
      return entriesOf(journal, 'fault-struck')
        .slice(-1)
        .flatMap(({ at }) => (at.event ? [] : at.activity));
    default:
      return [];
  }
}

function isAboutEvents({ invariant, cause = '' }: Violation): boolean {
  return (
    invariant === 'delivered' ||
    invariant === 'ordered' ||
    (invariant === 'once' && cause.startsWith('event/'))
  );
}

/** A lane for each activity, in the order in which they first ran, with each compensation under its step. */
function emptyLanes(journal: Journal): Lane[] {
  const { byActivity, steps } = accountOf(journal);
  const undos = allUndos(journal.steps);
  const forward = [...[...byActivity.keys()].filter((name) => !undos.includes(name)), ...steps.keys()];
  return [...new Set(forward.flatMap((name) => [name, ...undosOf(journal.steps, name)]))].map((name) => {
    const undoes = undoneBy(journal.steps, name);
    const role = roleOf(journal, name);
    return {
      name,
      role: role === 'compensation' && undoes.length === 0 ? 'other' : role,
      undoes,
      bars: [],
      faults: [],
      broke: [],
    };
  });
}

/** The order of events, which two sagas of one trial share. */
export interface Axis {
  place: number;
  open: Set<Bar>;
}

/**
 * What a saga did, a lane for each activity. `blamed` is the activity that a finding on this trial names. It yields the
 * time of each entry before it draws that, so that another saga's can be drawn in between.
 */
export function* drawLanes(
  journal: Journal,
  marks: Mark[],
  violations: Violation[],
  blamed: (violation: Violation) => string | undefined,
  axis: Axis,
): Generator<number, Lane[]> {
  const activities = new Map(emptyLanes(journal).map((lane) => [lane.name, lane]));
  const events = new Map<string, Lane>();
  function eventLane(side: keyof typeof EVENT_LANES): Lane {
    const name = EVENT_LANES[side];
    if (!events.has(side))
      events.set(side, { name, role: 'events', undoes: [], bars: [], faults: [], broke: [] });
    return events.get(side)!;
  }
  const laneOf = (at: Point): Lane | undefined =>
    at.event ? eventLane(at.event) : activities.get(at.activity);

  const bars = new Map<string, Bar>();
  const { open } = axis;
  const advance = (weight = BUSY): number => (axis.place += open.size > 0 ? weight : IDLE);
  function drawMoment(lane: 'timer' | 'run', bar: Pick<Bar, 'event' | 'state' | 'result'>): void {
    eventLane(lane).bars.push({ ...bar, from: advance(IDLE), to: (axis.place += BUSY), effects: [] });
  }

  for (const [index, entry] of journal.entries.entries()) {
    yield entry.ms;
    if (
      entry.type === 'attempt-started' ||
      entry.type === 'event' ||
      (entry.type === 'message' && entry.at.event !== 'start')
    ) {
      const from = advance(IDLE);
      const bar: Bar = {
        from,
        to: from,
        attempt: entry.at.attempt,
        state: 'open',
        result: 'did not end',
        effects: [],
      };
      if (entry.at.event) bar.event = entry.at.activity;
      bars.set(attemptId(entry.at), bar);
      open.add(bar);
      laneOf(entry.at)?.bars.push(bar);
    } else if (
      entry.type === 'attempt-ended' ||
      entry.type === 'event-answered' ||
      entry.type === 'message-answered'
    ) {
      const bar = bars.get(attemptId(entry.at));
      if (!bar || !open.has(bar)) continue;
      bar.to = advance(entry.at.event ? 2 * IDLE : BUSY);
      bar.state = entry.result === 'ok' || entry.result === 'accepted' ? 'ok' : 'failed';
      bar.result =
        entry.type === 'attempt-ended'
          ? RESULTS[entry.result]
          : `was ${entry.result === 'failed' || entry.result === 'closed' ? 'not accepted' : entry.result}`;
      open.delete(bar);
    } else if (entry.type === 'timer-fired') {
      drawMoment('timer', { event: 'fired', state: 'ok', result: 'a timer fired' });
    } else if (entry.type === 'run-closed') {
      const state = entry.handlers.length + entry.children.length > 0 ? 'failed' : 'ok';
      drawMoment('run', { event: `${entry.workflow} closed`, state, result: runEnd(entry) });
    } else if (entry.type === 'fault-struck' && hasFired(journal, entry.fault)) {
      laneOf(entry.at)?.faults.push({ place: advance(IDLE), fault: entry.fault });
    } else if (entry.type === 'fault-fired') {
      for (const { step } of marks.filter((mark) => mark.late && mark.place === index)) {
        const from = advance(IDLE);
        activities.get(step)?.bars.push({
          from,
          to: (axis.place += BUSY),
          attempt: 1,
          state: 'late',
          result: 'took effect late',
          effects: ['done'],
        });
      }
    }
  }
  for (const { at, type } of marks) if (at) bars.get(attemptId(at))?.effects.push(type);
  for (const bar of bars.values()) if (open.delete(bar)) bar.to = axis.place + BUSY;

  for (const violation of violations.filter(({ followsFrom }) => !followsFrom)) {
    // A workflow task that keeps failing is no activity's doing, whichever one led up to it.
    if (violation.cause === 'workflow-task') continue;
    const named = blamed(violation);
    const lanes = isAboutEvents(violation)
      ? [eventLane('deliver')]
      : (named ? [named] : culprits(journal, violation)).flatMap((name) => activities.get(name) ?? []);
    for (const lane of lanes) lane.broke = [...new Set([...lane.broke, violation.invariant])];
  }

  // A compensation that did not run is worth a lane only where it may have been due.
  const isDue = ({ undoes }: Lane): boolean =>
    accountOf(journal).outcome !== 'completed' &&
    undoes.some((step) => activities.get(step)!.bars.length > 0);
  return [...activities.values(), ...events.values()].filter(
    (lane) => lane.role !== 'compensation' || lane.bars.length > 0 || lane.broke.length > 0 || isDue(lane),
  );
}
