import { CancellationScope, proxyActivities, upsertSearchAttributes } from '@temporalio/workflow';

const options = { startToCloseTimeout: '5m', cancellationType: 'WAIT_CANCELLATION_COMPLETED' };
const { lockCart, charge, record, spend, reserve } = proxyActivities({
  ...options,
  retry: { maximumAttempts: 3 },
});
const { unlockCart, refund, erase, restore, free } = proxyActivities(options);

export async function checkout(order) {
  upsertSearchAttributes({ OrderId: [order], Attempts: [1] });
  const undos = [];
  try {
    for (const [step, undo] of [
      [lockCart, unlockCart],
      [charge, refund],
      [record, erase],
      [spend, restore],
      [reserve, free],
    ]) {
      undos.unshift(undo);
      await step(order);
    }
  } catch (error) {
    await CancellationScope.nonCancellable(async () => {
      for (const undo of undos) await undo(order);
    });
    throw error;
  }
}
