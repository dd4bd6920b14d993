// The order saga without the library, and correct. Each file beside this one changes a part of it.
import { ActivityCancellationType, CancellationScope, proxyActivities } from '@temporalio/workflow';
import type { Bill, Order } from '../../order/workflows/order.js';
import { stepContext } from '../../../workflows/saga/keys.js';
import type { Direction, StepContext } from '../../../workflows/saga/keys.js';

export interface OrderActivities {
  reserve: (input: Order, context: StepContext) => Promise<{ id: string; amountMinor: number }>;
  release: (input: Order, context: StepContext) => Promise<void>;
  pay: (input: Bill, context: StepContext) => Promise<{ id: string }>;
  refund: (input: Bill, context: StepContext) => Promise<void>;
  ship: (input: Order, context: StepContext) => Promise<{ id: string }>;
  'cancel-label': (input: Order, context: StepContext) => Promise<void>;
}

export interface Step {
  run(): Promise<unknown>;
  undo(): Promise<unknown>;
}

export interface Result {
  outcome: 'completed' | 'compensated';
}

export const bounded = proxyActivities<OrderActivities>({
  startToCloseTimeout: '10s',
  retry: { maximumAttempts: 3 },
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
});

const patient = proxyActivities<OrderActivities>({ startToCloseTimeout: '10s' });

export function orderSteps(order: Order, undoing = patient): [reserve: Step, pay: Step, ship: Step] {
  const keys = (step: string, direction: Direction): StepContext =>
    stepContext(order.orderId, step, step, direction);
  const payment = { ...order, amountMinor: 0 };
  return [
    {
      run: async () =>
        (payment.amountMinor = (await bounded.reserve(order, keys('reserve', 'forward'))).amountMinor),
      undo: () => undoing.release(order, keys('reserve', 'back')),
    },
    {
      run: () => bounded.pay(payment, keys('pay', 'forward')),
      undo: () => undoing.refund(payment, keys('pay', 'back')),
    },
    {
      run: () => bounded.ship(order, keys('ship', 'forward')),
      undo: () => undoing['cancel-label'](order, keys('ship', 'back')),
    },
  ];
}

export function undoAll(steps: Step[]): Promise<void> {
  return CancellationScope.nonCancellable(async () => {
    for (const step of steps) await step.undo();
  });
}

/** `unwind` gets the steps that were started, the latest first. */
export async function runSteps(steps: Step[], unwind = undoAll): Promise<Result> {
  const started: Step[] = [];
  try {
    for (const step of steps) {
      started.unshift(step);
      await step.run();
    }
    return { outcome: 'completed' };
  } catch {
    await unwind(started);
    return { outcome: 'compensated' };
  }
}

export function order(input: Order): Promise<Result> {
  return runSteps(orderSteps(input));
}
