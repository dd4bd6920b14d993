import { entriesOf, type Journal } from '../core/journal.js';
import type { Violation } from '../core/verdict.js';
import { marksOf } from '../operations/rows.js';
import { drawLanes, type Axis, type Lane } from './lanes.js';
import { timeline, type Moment } from './timeline.js';

/** The second saga's clock starts when the first is held for it. */
function secondBeganMs({ entries, plan }: Journal): number {
  const struck = entriesOf({ entries }, 'fault-struck');
  return struck.find(({ fault }) => plan.faults[fault]!.kind === 'second-saga')?.ms ?? 0;
}

/** The lanes of a trial's saga and then those of any second one, in one order of events. */
export function lanesOf(
  journal: Journal,
  violations: Violation[],
  blamed: (violation: Violation) => string | undefined,
): Lane[] {
  const axis: Axis = { place: 0, open: new Set() };
  const sagas = [journal, journal.second ?? []].flat().map((own) => {
    const broken = violations.filter(({ inSecond }) => inSecond === own.isSecond);
    const drawing = drawLanes(own, marksOf(own), broken, blamed, axis);
    // In the same millisecond, the hold comes before what it lets happen.
    return { drawing, next: drawing.next(), beganMs: own.isSecond ? secondBeganMs(journal) + 0.5 : 0 };
  });
  const dueMs = ({ next, beganMs }: (typeof sagas)[0]): number =>
    next.done ? Infinity : next.value + beganMs;
  while (sagas.some(({ next }) => !next.done)) {
    const saga = sagas.reduce((one, other) => (dueMs(other) < dueMs(one) ? other : one));
    saga.next = saga.drawing.next();
  }
  const [first = [], second = []] = sagas.map(({ next }) => next.value as Lane[]);
  const indexes = journal.plan.faults.flatMap((fault, index) => (fault.second ? index : []));
  const inPlan = ({ place, fault }: Lane['faults'][0]): Lane['faults'][0] => ({
    place,
    fault: indexes[fault]!,
  });
  return [
    ...first,
    ...second.map((lane): Lane => ({ ...lane, second: true, faults: lane.faults.map(inPlan) })),
  ];
}

export function momentsOf(journal: Journal): Moment[] {
  const { second } = journal;
  const own = timeline(journal, marksOf(journal));
  if (!second) return own;
  const beganMs = secondBeganMs(journal);
  const others = timeline(second, marksOf(second)).map((moment) => ({
    ...moment,
    ms: moment.ms + beganMs,
    where: `second saga: ${moment.where}`,
  }));
  return [...own, ...others].sort((a, b) => a.ms - b.ms);
}
