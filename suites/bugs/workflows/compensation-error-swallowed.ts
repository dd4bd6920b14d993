import { log } from '@temporalio/workflow';
import type { Order } from '../../order/workflows/order.js';
import { bounded, orderSteps, runSteps, undoAll } from './hand-written.js';
import type { Result } from './hand-written.js';

export async function order(input: Order): Promise<Result> {
  return runSteps(orderSteps(input, bounded), async (started) => {
    // Three attempts and a line in the log, and the saga goes on to report a rollback.
    for (const step of started)
      await undoAll([step]).catch((error: unknown) => log.error('Could not undo', { error }));
  });
}
