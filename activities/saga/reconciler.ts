import type { Client } from '@temporalio/client';
import { WorkflowNotFoundError } from '@temporalio/common';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import type { SagaIdentity } from '../../workflows/saga/record.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { observeParkedSagas } from './parked-metric.js';

export interface ReconcilerOptions<Tables> extends LoopOptions {
  db: Kysely<Tables>;
  /** Only sagas of this client's namespace are looked after. */
  client: Client;
  /** A saga that wrote its record more recently than this is taken to be alive. @default 30000 */
  idleMs?: number;
}

type OpenSaga = SagaIdentity & { workflowId: string; taskQueue: string };

const PAGE = 200;

/** Any other status may belong to a live workflow: a paused one, or one that this SDK has no name for. */
const FINAL = new Set(['COMPLETED', 'FAILED', 'CANCELLED', 'TERMINATED', 'TIMED_OUT', 'DELETED']);

async function latestStatus(client: Client, workflowId: string): Promise<string> {
  try {
    // No run id: a reset terminates one run and starts the next in a single change, and the saga lives on.
    return (await client.workflow.getHandle(workflowId).describe()).status.name;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return 'DELETED';
    throw error;
  }
}

/** Finds sagas whose workflow died (terminated, timed out, failed) and has `reconcileSaga` undo them. */
export function startReconciler<Tables>(options: ReconcilerOptions<Tables>): Loop {
  const { db, client, idleMs = 30_000 } = options;

  async function reconcile({ workflowId, taskQueue, ...saga }: OpenSaga): Promise<void> {
    const status = await latestStatus(client, workflowId);
    if (!FINAL.has(status)) return;
    // Decided here, not when a worker gets to it: by then a reset might have brought the saga back to life.
    const open = await sql`
      update saga_chaos.sagas set direction = coalesce(direction, 'back')
      where id = ${saga.id} and status <> 'closed' returning id`.execute(db);
    if (open.rows.length === 0) return;
    await client.workflow.start('reconcileSaga', {
      workflowId: `${workflowId}/reconcile/${saga.id.slice(0, 12)}`,
      workflowIdConflictPolicy: 'USE_EXISTING',
      taskQueue,
      args: [saga, status],
    });
  }

  let after = '';
  const loop = startLoop(options, async (onError) => {
    const { rows } = await sql<OpenSaga>`
      select id, name, input_hash as "inputHash", workflow_id as "workflowId", task_queue as "taskQueue"
      from saga_chaos.sagas
      where namespace = ${client.options.namespace} and status <> 'closed' and id > ${after}
        and updated_at < now() - ${idleMs} * interval '1 millisecond'
      order by id limit ${PAGE}`.execute(db);
    for (const row of rows) await reconcile(row).catch(onError);
    after = rows[PAGE - 1]?.id ?? '';
    return after !== '';
  });
  const stopObserving = observeParkedSagas(db, client.options.namespace, options.onError ?? console.error);
  return {
    stop() {
      stopObserving();
      return loop.stop();
    },
  };
}
