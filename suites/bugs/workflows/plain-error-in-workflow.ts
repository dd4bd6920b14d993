import type { Order } from '../../order/workflows/order.js';
import { orderSteps, runSteps } from './hand-written.js';
import type { Result } from './hand-written.js';

export async function order(input: Order): Promise<Result> {
  const result = await runSteps(orderSteps(input));
  // Not a Temporal failure, so it fails the workflow task, which is retried for ever.
  if (result.outcome !== 'completed') throw new Error(`Order ${input.orderId} could not be placed`);
  return result;
}
