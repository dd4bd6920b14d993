import { saga } from '../index.js';
import type { Order, OrderActivities } from './order.js';

export { reconcileSaga } from '../index.js';

const orderSaga = saga<Order, OrderActivities>('order', { deadline: '10m', timeout: '10s', attempts: 3 })
  .step('reserve', {
    agent: 'inventory',
    run: 'reserve',
    undo: 'release',
    input: ({ orderId, sku, quantity }) => ({ orderId, sku, quantity }),
  })
  .step('pay', {
    agent: 'payment',
    run: 'pay',
    undo: 'refund',
    input: ({ orderId, card }, { reserve }) => ({ orderId, card, amountMinor: reserve.amountMinor }),
  })
  .step('ship', {
    agent: 'carrier',
    run: 'ship',
    undo: 'cancel-label',
    input: ({ orderId, address }) => ({ orderId, address }),
  });

export function order(input: Order): ReturnType<typeof orderSaga.run> {
  return orderSaga.run(input);
}
