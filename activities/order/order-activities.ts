import type { Kysely } from 'kysely';
import type { StepContext } from '../../workflows/index.js';
import type { OrderActivities } from '../../workflows/order/order.js';
import { callService } from './call-service.js';
import { recordTransition } from './order-state.js';
import type { OrderStep, OrderTables } from './order-state.js';

export interface ServiceUrls {
  inventory: string;
  payment: string;
  carrier: string;
}

export function orderActivities(db: Kysely<OrderTables>, services: ServiceUrls): OrderActivities {
  const action =
    <Reply>(step: OrderStep, to: 'done' | 'undone', url: string) =>
    async (input: { orderId: string }, { key, stepKey }: StepContext): Promise<Reply> => {
      // The reference is ours, so a compensation can name the effect without ever having seen a reply.
      const reply = await callService<Reply>(url, { ...input, reference: stepKey }, key);
      await recordTransition(db, { orderId: input.orderId, step, to, key });
      return reply;
    };

  return {
    reserve: action('reserve', 'done', `${services.inventory}/reservations`),
    release: action('reserve', 'undone', `${services.inventory}/releases`),
    pay: action('pay', 'done', `${services.payment}/charges`),
    refund: action('pay', 'undone', `${services.payment}/refunds`),
    ship: action('ship', 'done', `${services.carrier}/labels`),
    'cancel-label': action('ship', 'undone', `${services.carrier}/cancellations`),
  };
}
