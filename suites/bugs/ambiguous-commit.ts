import { randomUUID } from 'node:crypto';
import { addToOutbox, CommitUnknownError } from '../../activities/index.js';
import { changeState, eventOf } from '../order/activities/order-state.js';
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
      const transition = { orderId: input.orderId, step: 'pay', to: 'done', key: randomUUID() } as const;
      await db.transaction().execute(async (transaction) => {
        await changeState(transaction, transition);
        await addToOutbox(transaction, transition, eventOf(transition));
      });
      return { id: context.key };
    }
  }),
);
