import { activityInfo } from '@temporalio/activity';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { hashChain } from '../../workflows/saga/keys.js';
import type { Opened, Opening, SagaIdentity } from '../../workflows/saga/record.js';
import { idReused, inputDiffers, mayHaveRun } from '../../workflows/saga/reuse.js';
import { execute, query } from '../database/query.js';
import { earlierRunWentFurther, reappliedAnswers } from './earlier-runs.js';
import { ownRun } from './history.js';
import { seal, unseal } from './seal.js';
import { startOf, startTimeOf } from './workflow-start.js';
import type { Start } from './workflow-start.js';

interface Earlier {
  id: string;
  base_id: string | null;
  first_run: string | null;
  written_at: number;
}

interface Stored {
  input_hash: string;
  parent_continued_at: number;
  /** Another start's saga has yet to close. */
  replaces: boolean;
}

/** Temporal is asked only about the runs whose first run id does not tell. */
async function ownStart({ firstRunId, follows, isChild }: Opening): Promise<Start> {
  const origin = { workflowId: ownRun().workflowId, runId: firstRunId };
  const first = { id: firstRunId, origin, continuedAt: 0, parentContinuedAt: 0 };
  return ((follows || isChild) && (await startOf(ownRun()))) || first;
}

/** Finds the saga that this run belongs to, or makes a row for a new one. */
export async function openSaga<Tables>(db: Kysely<Tables>, opening: Opening): Promise<Opened> {
  const { base, idempotencyKey, named, follows, isChild, reset } = opening;
  const { workflowNamespace: namespace, taskQueue } = activityInfo();
  const { workflowId } = ownRun();
  const start = await ownStart(opening);
  if (start.continuedAt > 0 && !named) throw mayHaveRun(base.name);

  const root = idempotencyKey ?? start.id;
  const id = root === workflowId ? base.id : hashChain(base.id, root);
  const firstRun = hashChain(opening.firstRunId);
  const answers = reset ? await reappliedAnswers() : [];
  const continued = (): Error =>
    idReused(
      `The saga "${base.name}" has already run in a child with the workflow id "${workflowId}", and a workflow ` +
        'above it has continued as new. Give each such child its own workflow id, or a repeat an idempotencyKey.',
    );

  const mayRepeat = follows || isChild || reset || id === base.id;
  const earlier = mayRepeat
    ? await query(
        db,
        sql<Earlier>`
          select id, base_id, first_run, extract(epoch from updated_at) * 1000 as written_at from saga_chaos.sagas
          where workflow_id = ${workflowId} and (id in (${id}, ${base.id}) or base_id = ${base.id} and first_run = ${firstRun})`,
      )
    : [];
  const own = earlier.find(
    (row) =>
      row.base_id &&
      (row.id === id || (start.orphaned && idempotencyKey === undefined && row.first_run === firstRun)),
  );

  // Earlier releases kept one row for all starts. It is this start's if it was written after this start began.
  const released = own ? undefined : earlier.find((row) => row.base_id === null);
  if (released && (id === base.id || released.written_at >= (await startTimeOf(start.origin)))) {
    if (idempotencyKey === undefined && released.written_at < start.parentContinuedAt) throw continued();
    return { saga: base, answers };
  }

  // A run id is random and is stored nowhere in the row, so the hash cannot be tried against guesses.
  const saga: SagaIdentity = {
    id: own?.id ?? id,
    name: base.name,
    inputHash: hashChain(root, base.inputHash),
    baseId: base.id,
  };
  const restored = reset && !own && (await earlierRunWentFurther());
  const [inputHash] = await seal([saga.inputHash]);
  const others = sql`workflow_id = ${workflowId} and coalesce(base_id, id) = ${base.id} and id <> ${saga.id}
    and status <> 'closed'`;
  const [row] = await query(
    db,
    sql<Stored>`
      insert into saga_chaos.sagas as saga
        (id, name, input_hash, namespace, workflow_id, task_queue, base_id, first_run, parent_continued_at, restored)
      values (${saga.id}, ${saga.name}, ${inputHash}, ${namespace}, ${workflowId}, ${taskQueue}, ${base.id},
        ${firstRun}, ${start.parentContinuedAt}, ${restored})
      on conflict (id) do update set updated_at = now(), first_run = excluded.first_run, replaced = false
      returning input_hash, parent_continued_at, exists (select from saga_chaos.sagas where ${others}) as replaces`,
  );
  const { input_hash: stored, parent_continued_at: parentContinuedAt, replaces } = row!;
  if (saga.id === id) {
    // This is either the parent's next round or a reset across its continuation, and Temporal does not say which.
    if (idempotencyKey === undefined && parentContinuedAt !== start.parentContinuedAt) throw continued();
    if (stored !== '' && (await unseal(stored)) !== saga.inputHash) throw inputDiffers(workflowId, saga.name);
  }
  if (replaces) await execute(db, sql`update saga_chaos.sagas set replaced = true where ${others}`);
  return { saga, answers };
}
