import type { Operator } from './operator.js';
import { write } from './record.js';
import type { Compensation, SagaIdentity } from './record.js';
import { stepFailure } from './result.js';
import type { LeftStep, SagaFailure, SagaResult } from './result.js';
import { scheduleCall } from './schedule-call.js';

async function compensate(compensations: Compensation[]): Promise<LeftStep[]> {
  const left: LeftStep[] = [];
  const stages = [...new Set(compensations.map(({ stage }) => stage))].sort((a, b) => b - a);
  for (const stage of stages) {
    await Promise.all(
      compensations
        .filter((compensation) => compensation.stage === stage)
        .map((compensation) =>
          scheduleCall(compensation).catch((error: unknown) => {
            left.push({ step: compensation.step, message: stepFailure(compensation.step, error).message });
          }),
        ),
    );
  }
  return left;
}

/** Undoes the recorded steps, last first. The caller provides a scope that cannot be cancelled. */
export async function unwind(
  saga: SagaIdentity,
  operator: Operator,
  compensations: Compensation[],
  failure: SagaFailure,
): Promise<SagaResult<never>> {
  operator.status = 'compensating';
  const left = await operator.insist(compensations, compensate);
  if (left.length > 0) return { outcome: 'dismissed', left };
  await write((record) => record.markSaga(saga, 'closed', []));
  return { outcome: 'compensated', failure };
}
