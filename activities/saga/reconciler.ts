import type { Client } from '@temporalio/client';
import { WorkflowNotFoundError } from '@temporalio/common';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import type { SagaIdentity } from '../../workflows/saga/record.js';
import { query } from '../database/query.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { releasedEraser } from './erase-released.js';
import { observeParkedSagas } from './parked-metric.js';

export interface ReconcilerOptions<Tables> extends LoopOptions {
  db: Kysely<Tables>;
  /** Only sagas of this client's namespace are looked after. */
  client: Client;
  /** A saga that wrote its record more recently than this is taken to be alive. @default 30000 */
  idleMs?: number;
}

type OpenSaga = SagaIdentity & { workflowId: string; taskQueue: string; replaced: boolean };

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

  async function reconcile({ workflowId, taskQueue, replaced, ...saga }: OpenSaga): Promise<void> {
    const status = replaced ? 'REPLACED' : await latestStatus(client, workflowId);
    if (!replaced && !FINAL.has(status)) return;
    // Decided here, not when a worker gets to it: by then a reset might have brought the saga back to life.
    const open = await query(
      db,
      sql`
        update saga_chaos.sagas set direction = coalesce(direction, 'back')
        where id = ${saga.id} and status <> 'closed' and replaced = ${replaced} returning id`,
    );
    if (open.length === 0) return;
    await client.workflow.start('reconcileSaga', {
      workflowId: `${workflowId}/reconcile/${saga.id.slice(0, 12)}`,
      workflowIdConflictPolicy: 'USE_EXISTING',
      taskQueue,
      args: [saga, status],
    });
  }

  let after = '';
  const loop = startLoop(options, async (onError) => {
    const rows = await query(
      db,
      sql<OpenSaga>`
        select id, base_id as "baseId", name, input_hash as "inputHash", workflow_id as "workflowId",
          task_queue as "taskQueue", replaced
        from saga_chaos.sagas
        where namespace = ${client.options.namespace} and status <> 'closed' and id > ${after}
          and updated_at < now() - ${idleMs} * interval '1 millisecond'
        order by id limit ${PAGE}`,
    );
    for (const row of rows) await reconcile(row).catch(onError);
    after = rows[PAGE - 1]?.id ?? '';
    return after !== '';
  });
  // A loop of its own, so that a long backlog of rows does not hurry the calls to Temporal.
  const erasing = startLoop(options, releasedEraser(db, client, idleMs));
  const stopObserving = observeParkedSagas(db, client.options.namespace, options.onError ?? console.error);
  return {
    async stop() {
      stopObserving();
      await Promise.all([loop.stop(), erasing.stop()]);
    },
  };
}
