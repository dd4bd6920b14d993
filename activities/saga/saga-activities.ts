import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import type {
  Compensation,
  RecordActivities,
  SagaIdentity,
  SagaRecord,
} from '../../workflows/saga/record.js';

interface Row {
  direction: SagaRecord['direction'];
  status: string;
  compensations: Record<string, string>;
  forward_steps: string[];
}

/**
 * The activities that keep each saga's record; register them on the workflow's worker. Each is one
 * statement that can be repeated, so a lost reply does no harm and the row's lock settles every race.
 */
export function sagaActivities<Tables>(db: Kysely<Tables>): RecordActivities {
  async function upsert(saga: SagaIdentity, first: Row, change: RawBuilder<unknown>): Promise<Row> {
    const { workflowNamespace: namespace, workflowExecution, taskQueue } = activityInfo();
    const { workflowId } = workflowExecution!;
    const { rows } = await sql<Row>`
      insert into saga_chaos.sagas as saga
        (id, name, input_hash, namespace, workflow_id, task_queue, direction, status, compensations, forward_steps)
      values (${saga.id}, ${saga.name}, ${saga.inputHash}, ${namespace}, ${workflowId}, ${taskQueue},
        ${first.direction}, ${first.status}, ${JSON.stringify(first.compensations)}, ${first.forward_steps})
      on conflict (id) do update set updated_at = now(), ${change}
      where saga.input_hash = excluded.input_hash
      returning direction, status, compensations, forward_steps`.execute(db);
    if (rows[0]) return rows[0];
    throw ApplicationFailure.nonRetryable(
      `The workflow id "${workflowId}" has already run the saga "${saga.name}" with another input. ` +
        'Its idempotency keys would be the same; use a new workflow id.',
      'SagaIdReused',
    );
  }

  return {
    async recordCompensations(saga, list) {
      const compensations = Object.fromEntries(list.map((entry) => [entry.step, JSON.stringify(entry)]));
      const row = await upsert(
        saga,
        { direction: null, status: 'open', compensations, forward_steps: [] },
        sql`compensations = case when saga.direction is null
              then excluded.compensations || saga.compensations else saga.compensations end`,
      );
      return row.direction;
    },

    async decideSaga(saga, direction, forwardSteps) {
      const status = direction === 'forward' && forwardSteps.length === 0 ? 'closed' : 'open';
      const row = await upsert(
        saga,
        { direction, status, compensations: {}, forward_steps: direction === 'forward' ? forwardSteps : [] },
        sql`direction = coalesce(saga.direction, excluded.direction),
            forward_steps = case when saga.direction is null then excluded.forward_steps else saga.forward_steps end,
            status = case when excluded.status = 'closed' and saga.direction is distinct from 'back'
                          then 'closed' else saga.status end`,
      );
      return {
        direction: row.direction,
        closed: row.status === 'closed',
        compensations: Object.values(row.compensations).map((text) => JSON.parse(text) as Compensation),
        forwardSteps: row.forward_steps,
      };
    },

    async markSaga(saga, status, left) {
      // A late writer must not reopen a closed saga. One that was undone can park again after a reset.
      await sql`
        update saga_chaos.sagas set status = ${status}, left_steps = ${JSON.stringify(left)}, updated_at = now()
        where id = ${saga.id} and not (status = 'closed' and (${status} = 'open' or direction = 'forward'))`.execute(
        db,
      );
    },
  };
}
