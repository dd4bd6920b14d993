// What the workflows with races have in common. It is correct.
import { ActivityCancellationType, CancellationScope, proxyActivities } from '@temporalio/workflow';
import type { Activities } from './activities.js';

export type Ending = 'completed' | 'compensated';

/** Registers a compensation. */
export type OnFailure = (undo: () => Promise<unknown>) => void;

export const steps = proxyActivities<Activities>({
  startToCloseTimeout: '10s',
  retry: { maximumAttempts: 3 },
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
});

export const undos = proxyActivities<Activities>({ startToCloseTimeout: '10s' });

export async function saga(body: (onFailure: OnFailure) => Promise<unknown>): Promise<Ending> {
  const registered: Parameters<OnFailure>[0][] = [];
  try {
    await body((undo) => registered.unshift(undo));
    return 'completed';
  } catch {
    await CancellationScope.nonCancellable(async () => {
      for (const undo of registered) await undo();
    });
    return 'compensated';
  }
}
