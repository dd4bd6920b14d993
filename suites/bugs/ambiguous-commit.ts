import { randomUUID } from 'node:crypto';
import { addToOutbox, CommitUnknownError } from '../../activities/index.js';
import { defineSuite } from '../../chaos/index.js';
import { connect } from '../shop/shop-suite.js';
import { withDatabase } from '../shop/variants.js';

export default defineSuite(
  withDatabase(connect, (pay, db) => async (input, context) => {
    try {
      return await pay(input, context);
    } catch (error) {
      if (!(error instanceof CommitUnknownError)) throw error;
      // An error at COMMIT is taken for a rollback, and the rows are written again, the event under a new id.
      await db.transaction().execute(async (transaction) => {
        const row = { order_id: input.orderId, step: 'pay', done: true, undone: false } as const;
        await transaction
          .insertInto('orders.steps')
          .values(row)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
        await addToOutbox(transaction, {
          id: randomUUID(),
          source: 'orders',
          type: 'pay.done',
          subject: input.orderId,
          data: {},
        });
      });
      return { id: context.key };
    }
  }),
);
