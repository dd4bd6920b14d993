// Each planted bug is beside its corrected form.
import { ApplicationFailure, CancellationScope, executeChild, workflowInfo } from '@temporalio/workflow';
import { saga, steps, undos, type Ending } from './saga.js';

function trip(order: string, join: (branches: Promise<unknown>[]) => Promise<unknown>): Promise<Ending> {
  return saga((onFailure) => {
    onFailure(() => undos.unbook(order));
    onFailure(() => undos.voidCharge(order));
    return join([steps.book(order, { unfenced: true }), steps.charge(order)]);
  });
}

export const tripLeavingBranch = (order: string): Promise<Ending> =>
  trip(order, (branches) => Promise.all(branches));
export const tripAwaitingBranches = (order: string): Promise<Ending> =>
  trip(order, (branches) => Promise.allSettled(branches).then(() => Promise.all(branches)));

export function shipment(order: string): Promise<Ending> {
  return saga(async (onFailure) => {
    onFailure(() => undos.release(order));
    await steps.reserve(order);
    onFailure(() => undos.unbook(order));
    await steps.book(order);
  });
}

function sale(
  order: string,
  stop: (scope: CancellationScope, child: Promise<unknown>) => unknown,
): Promise<Ending> {
  const scope = new CancellationScope();
  let shipped = false;
  const child = scope
    .run(() => executeChild(shipment, { args: [order], workflowId: `${order}-shipment` }))
    .then(
      (ending) => (shipped = ending === 'completed'),
      () => false,
    );
  return saga(async (onFailure) => {
    onFailure(async () => {
      await stop(scope, child);
      if (!shipped) return;
      await undos.unbook(order);
      await undos.release(order);
    });
    onFailure(() => undos.voidCharge(order));
    await steps.charge(order);
    if (!(await child)) throw ApplicationFailure.nonRetryable('It was not shipped');
  });
}

export const saleLeavingChild = (order: string): Promise<Ending> => sale(order, () => {});
export const saleCancellingChild = (order: string): Promise<Ending> =>
  sale(order, (scope, child) => (scope.cancel(), child));

export function importing(order: string): Promise<Ending> {
  return saga(async (onFailure) => {
    onFailure(() => undos.release(order));
    await steps.reserve(order);
    onFailure(() => undos.deleteRows(order));
    await steps.importRows(order);
  });
}

/** Leaves a failure to the workflow's retry policy, if that has a further run. */
async function booking(order: string, key: string): Promise<Ending> {
  const { attempt, retryPolicy } = workflowInfo();
  const work = (async () => {
    await steps.charge(order, { key });
    await steps.book(order);
  })();
  await work.catch((error: unknown) => {
    const cancelled = CancellationScope.current().consideredCancelled;
    if (!cancelled && attempt < (retryPolicy?.maximumAttempts ?? 1)) throw error;
  });
  return saga((onFailure) => {
    onFailure(() => undos.voidCharge(order, { key }));
    onFailure(() => undos.unbook(order));
    return work;
  });
}

export const bookingKeyedByRun = (order: string): Promise<Ending> => booking(order, workflowInfo().runId);
export const bookingKeyedByOrder = (order: string): Promise<Ending> => booking(order, 'charge');

function purchase(order: string, item: string, restores: boolean): Promise<Ending> {
  return saga(async (onFailure) => {
    let before: number | undefined = undefined;
    onFailure(() => undos.release(order, { item, restore: restores ? before : undefined }));
    ({ before } = await steps.reserve(order, { item, ifInStock: true }));
    onFailure(() => undos.voidCharge(order));
    await steps.charge(order);
  });
}

export const purchaseRestoringStock = (order: string, item: string): Promise<Ending> =>
  purchase(order, item, true);
export const purchaseAddingStockBack = (order: string, item: string): Promise<Ending> =>
  purchase(order, item, false);

function lastItem(order: string, item: string, ifInStock: boolean): Promise<Ending> {
  return saga(async (onFailure) => {
    if ((await steps.checkStock(item)) < 1) throw ApplicationFailure.nonRetryable('It is sold out');
    onFailure(() => undos.release(order, { item }));
    await steps.reserve(order, { item, ifInStock });
  });
}

export const takingAfterCheck = (order: string, item: string): Promise<Ending> =>
  lastItem(order, item, false);
export const takingIfInStock = (order: string, item: string): Promise<Ending> => lastItem(order, item, true);
