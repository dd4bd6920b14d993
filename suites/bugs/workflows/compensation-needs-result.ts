import type { Order } from '../../order/workflows/order.js';
import { orderSteps, runSteps } from './hand-written.js';
import type { Result } from './hand-written.js';

export async function order(input: Order): Promise<Result> {
  const [reserve, pay, ship] = orderSteps(input);
  let charge: unknown;
  return runSteps([
    reserve,
    {
      run: async () => (charge = await pay.run()),
      // Recorded in good time, but with no charge in hand it sees nothing to refund.
      undo: async () => (charge ? pay.undo() : undefined),
    },
    ship,
  ]);
}
