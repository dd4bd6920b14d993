import { isDeepStrictEqual } from 'node:util';
import { schedulingsOf, type Journal } from '../core/journal.js';
import { accountOf } from '../operations/account.js';
import { attemptsOf } from '../operations/operation.js';

/**
 * How many more events were committed than in the clean trial. It is 0 unless the saga went the same way, and no
 * activity got past its fault by doing something else.
 */
export function extraEvents(journal: Journal): number {
  const { events } = journal;
  const { baseline, outcome, operations } = accountOf(journal);
  if (!events || !baseline?.committed || outcome !== 'completed' || baseline.outcome !== outcome) return 0;
  const gotPast = attemptsOf(operations).some(
    ({ ran, faults }) => ran?.result === 'ok' && faults.some(({ at }) => at.call),
  );
  if (gotPast || events.some(({ deadLettered }) => deadLettered?.length)) return 0;
  if (!isDeepStrictEqual(schedulingsOf(journal), baseline.schedulings)) return 0;
  return events.flatMap(({ committed }) => committed).length - baseline.committed.length;
}
