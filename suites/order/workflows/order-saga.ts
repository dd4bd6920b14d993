import { saga } from '../../../workflows/index.js';
import type { Order } from './order.js';
import { payer } from './pay.js';
import { reserver } from './reserve.js';
import { shipper } from './ship.js';

export { reconcileSaga } from '../../../workflows/index.js';

const orderSaga = saga<Order, object>('order', { deadline: '10m', budget: { tokens: 20_000, calls: 40 } })
  .step('reserve', { run: reserver, input: (order) => order })
  .step('pay', {
    run: payer,
    // The price as the inventory gave it, not as a model retold it.
    input: ({ orderId, card }, { reserve }) => ({
      orderId,
      card,
      amountMinor: reserve.results.hold!.amountMinor,
    }),
  })
  .step('ship', { run: shipper, input: (order) => order });

export function order(input: Order): ReturnType<typeof orderSaga.run> {
  // An order is placed once, however often its start is sent.
  return orderSaga.run(input, { idempotencyKey: input.orderId });
}
