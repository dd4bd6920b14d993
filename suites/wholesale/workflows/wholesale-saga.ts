import { saga } from '../../../workflows/index.js';
import type { StepContext } from '../../../workflows/index.js';

/** @public */
export { reconcileSaga } from '../../../workflows/index.js';

export interface WholesaleOrder {
  orderId: string;
  lines: { id: string; sku: string; quantity: number }[];
  /** An order of free samples has none. */
  card?: string;
}

type Hold = { orderId: string; sku: string; quantity: number };
type Bill = { orderId: string; card: string; amountMinor: number };

export interface WholesaleActivities {
  reserve(hold: Hold, context: StepContext): Promise<{ amountMinor: number }>;
  release(hold: Hold, context: StepContext): Promise<unknown>;
  pay(bill: Bill, context: StepContext): Promise<{ id: string }>;
  refund(bill: Bill, context: StepContext): Promise<unknown>;
}

const CREDIT_LIMIT_MINOR = 100_000;

const billing = saga<Bill, WholesaleActivities>('billing').define(async (steps, bill) => {
  if (bill.amountMinor > CREDIT_LIMIT_MINOR) await steps.approval('credit', { deadline: '2d' });
  return steps.step('pay', { run: 'pay', undo: 'refund', input: bill });
});

const wholesaleSaga = saga<WholesaleOrder, WholesaleActivities>('wholesale', { attempts: 3 })
  .each('reserve', {
    items: (order) => order.lines,
    key: (line) => line.id,
    concurrency: 2,
    run: 'reserve',
    undo: 'release',
    input: ({ sku, quantity }, { orderId }) => ({ orderId, sku, quantity }),
  })
  .step('bill', {
    when: (order) => order.card !== undefined,
    run: billing,
    input: ({ orderId, card }, { reserve }) => ({
      orderId,
      card: card!,
      amountMinor: reserve.reduce((sum, line) => sum + line.amountMinor, 0),
    }),
  });

/** @public The workflow, which its suite starts by name. */
export function wholesale(order: WholesaleOrder): ReturnType<typeof wholesaleSaga.run> {
  return wholesaleSaga.run(order, { idempotencyKey: order.orderId });
}
