// What the planted bugs have in common. Each bug's own file holds only its mistake.
import { callService } from '../../activities/order/call-service.js';
import { recordTransition } from '../../activities/order/order-state.js';
import type { Suite } from '../../chaos/index.js';
import type { StepContext } from '../../workflows/index.js';
import type { OrderActivities } from '../../workflows/order/order.js';
import { shopActivities, shopSuite } from './shop-suite.js';
import type { Shop } from './shop.js';

/** The order saga, with the idempotency key of `pay` or `refund` made another way. */
export function withKey(
  activity: 'pay' | 'refund',
  keyOf: (context: StepContext) => string | undefined,
): Suite<Shop> {
  const [path, to] = activity === 'pay' ? (['charges', 'done'] as const) : (['refunds', 'undone'] as const);
  return {
    ...shopSuite,
    activities: shopActivities(({ db, services }) => {
      const call: OrderActivities['pay'] = async (input, context) => {
        const body = { ...input, reference: context.stepKey };
        const reply = await callService<{ id: string }>(`${services.payment}/${path}`, body, keyOf(context));
        await recordTransition(db, { orderId: input.orderId, step: 'pay', to, key: context.key });
        return reply;
      };
      return { [activity]: call };
    }),
  };
}

/** The order's activities under a hand-written workflow. It gets the faults that any such suite gets. */
export function withWorkflow(workflowsPath: URL): Suite<Shop> {
  return { ...shopSuite, workflowsPath, faults: undefined, parked: undefined, atRest: undefined };
}
