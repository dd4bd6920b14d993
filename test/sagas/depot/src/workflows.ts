// A saga that swallows its errors, returns nothing either way, and has its activities on two workers.
import { CancellationScope, proxyActivities } from '@temporalio/workflow';

type Steps<Names extends string> = Record<Names, (parcel: string) => Promise<void>>;

const { getSlot, returnSlot } = proxyActivities<Steps<'getSlot' | 'returnSlot'>>({
  startToCloseTimeout: '1 minute',
  taskQueue: 'shelves',
});
const { bookVan, cancelVan, declare } = proxyActivities<Steps<'bookVan' | 'cancelVan' | 'declare'>>({
  startToCloseTimeout: '1 minute',
  retry: { maximumAttempts: 2 },
});

export async function sendParcel(parcelId: string): Promise<void> {
  const undos = [returnSlot];
  try {
    await getSlot(parcelId);
    await bookVan(parcelId);
    undos.unshift(cancelVan);
    await declare(parcelId);
  } catch {
    await CancellationScope.nonCancellable(async () => {
      for (const undo of undos) await undo(parcelId);
    });
  }
}

export async function returnParcel(parcelId: string): Promise<void> {
  if (parcelId.startsWith('abroad')) await declare(parcelId);
  await bookVan(parcelId);
}
