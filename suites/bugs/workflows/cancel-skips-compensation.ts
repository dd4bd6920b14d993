import type { Order } from '../../order/workflows/order.js';
import { orderSteps, runSteps } from './hand-written.js';
import type { Result } from './hand-written.js';

export async function order(input: Order): Promise<Result> {
  return runSteps(orderSteps(input), async (started) => {
    // Still in the workflow's own scope: once that is cancelled, no activity starts.
    for (const step of started) await step.undo();
  });
}
