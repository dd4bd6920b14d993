import type { Operator } from './operator.js';
import { write } from './record.js';
import type { Compensation, SagaIdentity, SagaRecord } from './record.js';
import { stepFailure } from './result.js';
import type { LeftStep, SagaFailure, SagaResult } from './result.js';
import { scheduleCall } from './schedule-call.js';
import { byStepOrder } from './step-order.js';

const MAY_STAND = "The saga's record was lost, so what an earlier run did here may still be in effect";

const lastFirst = (a: Compensation, b: Compensation): number => byStepOrder(b, a);

/** Runs side by side only those that were recorded together, so an item's bound holds for its undoing too. */
export async function compensate(compensations: Compensation[]): Promise<LeftStep[]> {
  const left: LeftStep[] = [];
  const waiting = compensations.toSorted(lastFirst);
  while (waiting.length > 0) {
    const together = waiting.findLastIndex((each) => lastFirst(each, waiting[0]!) === 0) + 1;
    await Promise.all(
      waiting.splice(0, together).map((compensation) =>
        scheduleCall(compensation).catch((error: unknown) => {
          left.push({ step: compensation.step, message: stepFailure(compensation.step, error).message });
        }),
      ),
    );
  }
  return left;
}

interface Unwinding {
  saga: SagaIdentity;
  operator: Operator;
  failure: SagaFailure;
  /** The steps that some run may have reached, besides these recorded ones. Asked only of a restored record. */
  unaccounted(this: void, recorded: string[]): string[];
}

/** Undoes the recorded steps, last first. The caller provides a scope that cannot be cancelled. */
export async function unwind(unwinding: Unwinding, record: SagaRecord): Promise<SagaResult<never>> {
  const { saga, operator, failure, unaccounted } = unwinding;
  const { compensations, restored, dismissed = [] } = record;
  operator.status = 'compensating';
  operator.recall(dismissed);
  const earlier = [...operator.dismissed];
  const unknown = restored ? unaccounted(compensations.map(({ step }) => step)) : [];
  const doubts = unknown
    .filter((step) => !dismissed.includes(step))
    .map((step) => ({ step, message: MAY_STAND }));
  const left = await operator.insist(compensations, compensate);
  if (left.length > 0) return { outcome: 'dismissed', left: [...earlier, ...left, ...doubts] };
  if (doubts.length > 0) {
    if ((await operator.park(doubts)) === 'dismiss')
      return { outcome: 'dismissed', left: [...earlier, ...doubts] };
    // The operator may have put the lost row back.
    const again = await decideBack(saga, compensations);
    return unwind(unwinding, again.direction === 'back' ? again : record);
  }
  await operator.mark('closed');
  return earlier.length > 0 ? { outcome: 'dismissed', left: earlier } : { outcome: 'compensated', failure };
}

export function decideBack(saga: SagaIdentity, recorded: Compensation[]): Promise<SagaRecord> {
  return write((record) => record.decideSaga(saga, 'back', [], { recorded }));
}
