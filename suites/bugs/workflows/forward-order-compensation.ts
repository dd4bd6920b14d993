import type { Order } from '../../order/workflows/order.js';
import { orderSteps, runSteps, undoAll } from './hand-written.js';
import type { Result } from './hand-written.js';

export async function order(input: Order): Promise<Result> {
  // First to last: the stock is released while the parcel can still ship.
  return runSteps(orderSteps(input), (started) => undoAll(started.toReversed()));
}
