import { CancellationScope } from '@temporalio/workflow';
import { Operator } from './operator.js';
import { write } from './record.js';
import type { SagaIdentity } from './record.js';
import type { SagaResult } from './result.js';
import { compensate, decideBack, unwind } from './unwind.js';

/** Undoes a saga whose workflow died. The reconciler starts it; export it beside your own workflows. */
export function reconcileSaga(saga: SagaIdentity, workflowStatus: string): Promise<SagaResult<undefined>> {
  const operator = new Operator(saga);
  const message = `The saga's workflow ended as ${workflowStatus}`;
  return CancellationScope.nonCancellable(async () => {
    for (;;) {
      const decided = await decideBack(saga, []);
      if (decided.direction === 'back') {
        const failure = { cause: 'abandoned', message } as const;
        return unwind({ saga, operator, failure, unaccounted: () => [saga.name] }, decided);
      }
      if (decided.closed) return { outcome: 'completed', results: undefined };

      const strays = await operator.insist(decided.strays ?? [], compensate);
      if (strays.length > 0) return { outcome: 'dismissed', left: strays };
      if (decided.forwardSteps.length === 0) {
        await write((record) => record.markSaga(saga, 'closed', []));
        return { outcome: 'completed', results: undefined };
      }

      // Only the saga's own code can work out the inputs of the steps that are left.
      const left = decided.forwardSteps.map((step) => ({
        step,
        message: `${message} past the point of no return; reset it to go on`,
      }));
      if ((await operator.park(left)) === 'dismiss') return { outcome: 'dismissed', left };
    }
  });
}
