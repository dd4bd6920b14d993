// The same three calls, through the saga library and by hand.
import { saga } from '../../workflows/index.js';
import type { Order } from '../../suites/order/workflows/order.js';
import type { OrderActivities } from '../../suites/bugs/workflows/hand-written.js';

export { order as byHand } from '../../suites/bugs/workflows/hand-written.js';
export { order as withAgents } from '../../suites/order/workflows/order-saga.js';

const steps = saga<Order, OrderActivities>('order')
  .step('reserve', { run: 'reserve', undo: 'release', input: (order) => order })
  .step('pay', {
    run: 'pay',
    undo: 'refund',
    input: (order, { reserve }) => ({ ...order, amountMinor: reserve.amountMinor }),
  })
  .step('ship', { run: 'ship', undo: 'cancel-label', input: (order) => order });

export const withLibrary = (order: Order): Promise<unknown> => steps.run(order);
