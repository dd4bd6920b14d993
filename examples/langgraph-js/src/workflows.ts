import { CancellationScope, proxyActivities } from '@temporalio/workflow';
import type * as activities from './activities.js';

// The first wait is longer than the Retry-After that these services ask for.
const untilDone = { startToCloseTimeout: '2 minutes', retry: { initialInterval: '5 seconds' } } as const;
const twice = { ...untilDone, retry: { ...untilDone.retry, maximumAttempts: 2 } };
const { holdRoom, chargeCard } = proxyActivities<typeof activities>(twice);
const { releaseRoom, refundCard } = proxyActivities<typeof activities>(untilDone);

export async function bookStay(stay: string): Promise<void> {
  const undos = [releaseRoom];
  try {
    await holdRoom(stay);
    undos.unshift(refundCard);
    await chargeCard(stay);
  } catch (error) {
    await CancellationScope.nonCancellable(async () => {
      for (const undo of undos) await undo(stay);
    });
    throw error;
  }
}
