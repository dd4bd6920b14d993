import type { Kysely } from 'kysely';
import { agentActivities, sagaActivities } from '../../../activities/index.js';
import type { AgentActivitiesOptions } from '../../../activities/index.js';
import { recordTransition } from './order-state.js';
import type { OrderStep, OrderTables } from './order-state.js';

/** All that the order saga's worker registers. */
export function orderActivities(db: Kysely<OrderTables>, options: AgentActivitiesOptions): object {
  return {
    ...sagaActivities(db),
    ...agentActivities({
      ...options,
      afterWrite: ({ agent, tool, body }, { key }) =>
        recordTransition(db, {
          orderId: (body as { orderId: string }).orderId,
          step: agent as OrderStep,
          to: tool === 'undo' ? 'undone' : 'done',
          key,
        }),
    }),
  };
}
