// A deadline for the whole transfer, total time-outs in place of counts, and nested try blocks.
import { CancellationScope, proxyActivities } from '@temporalio/workflow';

const { debit, screen, credit } = proxyActivities({
  startToCloseTimeout: '2 minutes',
  scheduleToCloseTimeout: '10 minutes',
  cancellationType: 'WAIT_CANCELLATION_COMPLETED',
});
const { reverseDebit, reverseCredit } = proxyActivities({ startToCloseTimeout: '2 minutes' });

async function undoing(work, undo) {
  try {
    await work();
  } catch (error) {
    await CancellationScope.nonCancellable(undo);
    throw error;
  }
}

export function transfer(id, deadline) {
  return CancellationScope.withTimeout(deadline, () =>
    undoing(
      async () => {
        await debit(id);
        await screen(id);
        await undoing(
          () => credit(id),
          () => reverseCredit(id),
        );
      },
      () => reverseDebit(id),
    ),
  );
}
