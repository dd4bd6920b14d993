// What the planted bugs have in common. Each bug's own file holds only its mistake.
import type { Kysely } from 'kysely';
import { recordTransition } from '../order/activities/order-state.js';
import type { OrderTables } from '../order/activities/order-state.js';
import type { Suite } from '../../chaos/index.js';
import type { StepContext } from '../../workflows/index.js';
import type { OrderActivities } from '../bugs/workflows/hand-written.js';
import { callService } from './call-service.js';
import { libraryEvents } from './library-events.js';
import { effectsReader } from './readings.js';
import { shopSuite } from './shop-suite.js';
import type { ServiceUrls, Shop } from './shop.js';

type KeyOf = (context: StepContext) => string | undefined;
type Keys = Partial<Record<keyof OrderActivities, KeyOf>>;

export function plainActivities(services: ServiceUrls, keys: Keys = {}): OrderActivities {
  const call =
    <Reply>(name: keyof OrderActivities, url: string) =>
    (input: object, context: StepContext): Promise<Reply> =>
      callService(
        url,
        { ...input, reference: context.stepKey },
        keys[name] ? keys[name](context) : context.key,
      );
  return {
    reserve: call('reserve', `${services.inventory}/reservations`),
    release: call('release', `${services.inventory}/releases`),
    pay: call('pay', `${services.payment}/charges`),
    refund: call('refund', `${services.payment}/refunds`),
    ship: call('ship', `${services.carrier}/labels`),
    'cancel-label': call('cancel-label', `${services.carrier}/cancellations`),
  };
}

/**
 * A correct order saga, written by hand, whose activities only call their services. With no record and no
 * reconciler it cannot survive a termination or a refused compensation, so those faults stay off.
 */
export const handWritten: Suite<Shop> = {
  ...shopSuite,
  workflowsPath: new URL('../bugs/workflows/hand-written.js', import.meta.url),
  activities: ({ config }) => plainActivities(config),
  steps: { reserve: 'release', pay: 'refund', ship: 'cancel-label' },
  effects: effectsReader({ inventory: 'reserve', payment: 'pay', carrier: 'ship' }),
  faults: { reset: true },
};

export function withWorkflow(workflowsPath: URL): Suite<Shop> {
  return { ...handWritten, workflowsPath };
}

export function withKeys(keys: Keys): Suite<Shop> {
  return { ...handWritten, activities: ({ config }) => plainActivities(config, keys) };
}

/** `pay` also writes its state and its event, to the database that `connect` gives; `wrap` can change it. */
export function withDatabase(
  connect: (databaseUrl: string) => Kysely<OrderTables>,
  wrap: (pay: OrderActivities['pay'], db: Kysely<OrderTables>) => OrderActivities['pay'] = (pay) => pay,
): Suite<Shop> {
  return {
    ...handWritten,
    ...libraryEvents,
    activities({ databaseUrl, config }) {
      const db = connect(databaseUrl);
      const plain = plainActivities(config);
      const pay: OrderActivities['pay'] = async (bill, context) => {
        const reply = await plain.pay(bill, context);
        await recordTransition(db, { orderId: bill.orderId, step: 'pay', to: 'done', key: context.key });
        return reply;
      };
      return { ...plain, pay: wrap(pay, db) };
    },
  };
}
