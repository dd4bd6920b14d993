// A mistake in a workflow is beside its corrected form. The others are in the activities.
import {
  ActivityCancellationType,
  ApplicationFailure,
  defineSignal,
  proxyActivities,
  setHandler,
  sleep,
} from '@temporalio/workflow';
import { saga, type Ending, type OnFailure } from '../races/saga.js';
import type { Activities } from './activities.js';

export interface Payment {
  status: 'pending' | 'paid';
  version: number;
}

const steps = proxyActivities<Activities>({
  startToCloseTimeout: '10s',
  retry: { maximumAttempts: 3 },
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
});
const undos = proxyActivities<Activities>({ startToCloseTimeout: '10s' });

const payment = defineSignal<[Payment]>('payment');

async function charge(order: string, onFailure: OnFailure): Promise<void> {
  onFailure(() => undos.refund(order));
  await steps.charge(order);
}

async function ship(order: string, onFailure: OnFailure, address?: string): Promise<void> {
  onFailure(() => undos.recall(order));
  await steps.ship(order, address);
}

export const purchase = (order: string): Promise<Ending> =>
  saga(async (onFailure) => {
    const address = await steps.readAddress(order);
    await charge(order, onFailure);
    await ship(order, onFailure, address);
  });

export const party = (order: string): Promise<Ending> =>
  saga(async (onFailure) => {
    await charge(order, onFailure);
    onFailure(() => undos.uninvite(order));
    await steps.invite(order);
  });

/** Paying and shipping each see to it that the customer has an account. */
export const firstPurchase = (order: string): Promise<Ending> =>
  saga(async (onFailure) => {
    onFailure(() => undos.closeAccount(order));
    for (const step of [charge, ship]) {
      if (!(await steps.hasAccount(order))) await steps.openAccount(order);
      await step(order, onFailure);
    }
  });

/** Ships at the end of the day, if the provider's newest word is that the order is paid. */
function shipIfPaid(order: string, isNewer: (one: Payment, other: Payment) => boolean): Promise<Ending> {
  let newest: Payment = { status: 'pending', version: 0 };
  setHandler(payment, (news) => void (isNewer(news, newest) && (newest = news)));
  return saga(async (onFailure) => {
    await charge(order, onFailure);
    await sleep('1d');
    if (newest.status !== 'paid') throw ApplicationFailure.nonRetryable('It was not paid');
    await ship(order, onFailure);
  });
}

export const shippingByLastWebhook = (order: string): Promise<Ending> => shipIfPaid(order, () => true);
export const shippingByNewestWebhook = (order: string): Promise<Ending> =>
  shipIfPaid(order, (one, other) => one.version > other.version);

function preorder(order: string, keep: (address: string) => string | undefined): Promise<Ending> {
  return saga(async (onFailure) => {
    await charge(order, onFailure);
    const address = await steps.readAddress(order);
    await sleep('30d');
    await ship(order, onFailure, keep(address));
  });
}

export const preorderToOldAddress = (order: string): Promise<Ending> => preorder(order, (address) => address);
export const preorderToCurrentAddress = (order: string): Promise<Ending> => preorder(order, () => undefined);
