import type { Order } from '../../order/workflows/order.js';
import { orderSteps, undoAll } from './hand-written.js';
import type { Result, Step } from './hand-written.js';

export async function order(input: Order): Promise<Result> {
  const done: Step[] = [];
  try {
    for (const step of orderSteps(input)) {
      await step.run();
      // A step whose reply was lost has had its effect, and never gets here.
      done.unshift(step);
    }
    return { outcome: 'completed' };
  } catch {
    await undoAll(done);
    return { outcome: 'compensated' };
  }
}
