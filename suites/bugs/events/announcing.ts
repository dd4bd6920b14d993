// Two steps that only change the order's state and announce it. They have no undo, so they are retried until done.
import { CancellationScope, proxyActivities } from '@temporalio/workflow';

export interface Announcing {
  reserve(orderId: string): Promise<unknown>;
  pay(orderId: string): Promise<unknown>;
}

const activities = proxyActivities<Announcing>({ startToCloseTimeout: '10s' });

export function order(orderId: string): Promise<void> {
  return CancellationScope.nonCancellable(async () => {
    await activities.reserve(orderId);
    await activities.pay(orderId);
  });
}
