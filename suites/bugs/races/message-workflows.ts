// Each planted bug is beside its corrected form.
import { ApplicationFailure, condition, continueAsNew, defineSignal, setHandler } from '@temporalio/workflow';
import { saga, steps, undos, type Ending } from './saga.js';

const paid = defineSignal('paid');
const topUp = defineSignal<[id: string]>('topUp');

function checkout(order: string, counts: (requested: boolean) => boolean): Promise<Ending> {
  let [requested, isPaid] = [false, false];
  setHandler(paid, () => void (isPaid ||= counts(requested)));
  return saga(async (onFailure) => {
    onFailure(() => undos.refund(order));
    await steps.requestPayment(order);
    requested = true;
    if (!(await condition(() => isPaid, '1h'))) throw ApplicationFailure.nonRetryable('It was not paid');
    onFailure(() => undos.unbook(order));
    await steps.book(order);
  });
}

export const checkoutDroppingEarlyWebhook = (order: string): Promise<Ending> =>
  checkout(order, (requested) => requested);
export const checkoutKeepingEarlyWebhook = (order: string): Promise<Ending> => checkout(order, () => true);

/** Credits each top-up, and ends when none has come for a day. */
function wallet(account: string, isNew: (id: string, seen: string[]) => boolean): Promise<Ending> {
  const ids: string[] = [];
  setHandler(topUp, (id) => void (isNew(id, ids) && ids.push(id)));
  return saga(async (onFailure) => {
    for (let next = 0; await condition(() => next < ids.length, '1d'); next++) {
      const key = `credit-${next}`;
      onFailure(() => undos.debit(account, { key }));
      await steps.credit(account, { key });
    }
  });
}

export const walletCreditingCopies = (account: string): Promise<Ending> => wallet(account, () => true);
export const walletSkippingCopies = (account: string): Promise<Ending> =>
  wallet(account, (id, seen) => !seen.includes(id));

interface Carried {
  credited: string[];
  waiting: string[];
}

/** The first run opens the account and bills it, and the second takes any further top-ups. */
async function billingCycle(
  account: string,
  carried: Carried | undefined,
  handOn: (waiting: string[]) => string[],
): Promise<Ending> {
  const { credited, waiting } = carried ?? { credited: [], waiting: [] };
  setHandler(topUp, (id) => void waiting.push(id));
  async function creditAll(): Promise<void> {
    for (let key = waiting.shift(); key; key = waiting.shift()) {
      credited.push(key);
      await steps.credit(account, { key });
    }
  }
  const ending = await saga(async (onFailure) => {
    onFailure(async () => {
      await undos.voidCharge(account);
      for (const key of credited) await undos.debit(account, { key });
      await undos.release(account);
    });
    if (carried) {
      while (await condition(() => waiting.length > 0, '1d')) await creditAll();
      return;
    }
    await steps.reserve(account);
    await creditAll();
    await steps.charge(account);
  });
  if (carried ?? ending === 'compensated') return ending;
  return continueAsNew(account, { credited, waiting: handOn(waiting) });
}

export const cycleDroppingQueue = (account: string, carried?: Carried): Promise<Ending> =>
  billingCycle(account, carried, () => []);
export const cyclePassingQueueOn = (account: string, carried?: Carried): Promise<Ending> =>
  billingCycle(account, carried, (waiting) => waiting);
