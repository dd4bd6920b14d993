import { activityInfo } from '@temporalio/activity';
import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import { isSameCall } from '../../workflows/saga/call-identity.js';
import { isPartOf } from '../../workflows/saga/names.js';
import type {
  Compensation,
  LastingStep,
  RecordActivities,
  Refusal,
  SagaIdentity,
  Seen,
} from '../../workflows/saga/record.js';
import { inputDiffers } from '../../workflows/saga/reuse.js';
import { reorder } from '../../workflows/saga/step-order.js';
import { execute, query, queryJson } from '../database/query.js';
import { earlierRunWentFurther } from './earlier-runs.js';
import { markSaga } from './mark-saga.js';
import { openSaga } from './open-saga.js';
import {
  callOf,
  compensationsOf,
  json,
  overlooked,
  recordedCall,
  storedCalls,
  storedCompensations,
  withLasting,
} from './saga-row.js';
import type { Row } from './saga-row.js';
import { SEALED_SIZE } from './seal.js';

/** To be undone, a saga reads all of its compensations in one payload, and Temporal refuses one over 2 MiB. */
const MOST_BYTES = 2_000_000;

const UNDECIDED = { direction: null, status: 'open', forward_steps: [], kept_steps: null };

const LASTING = sql`saga.lasting_steps`;

/** Why the steps may not start, given the row as the write left it. */
function refusalOf(row: Row, steps: LastingStep[], failed: string[]): Refusal | undefined {
  const { direction, kept_steps: kept } = row;
  if (direction === 'back') return undefined;
  const needed = kept?.find((name) => failed.some((step) => isPartOf(name, step)));
  if (needed !== undefined) return { step: needed, reason: 'kept-failed' };
  for (const call of steps) {
    const { step } = call;
    if (kept && !kept.includes(step)) return { step, reason: 'excluded' };
    const recorded = recordedCall(row, step);
    if (!recorded && direction === null) return { step, reason: 'too-large' };
    if (recorded && !isSameCall(recorded, call)) return { step, reason: 'name-taken' };
  }
}

/** Whether the row has ever lacked something that a run had seen in it. */
function wasLost(recorded: Compensation[] = []): RawBuilder<boolean> {
  const steps = recorded.map(({ step }) => step);
  return sql`(saga.restored or not (saga.compensations || saga.calls) ?& ${steps}::text[])`;
}

/**
 * The activities that keep each saga's record; register them on the workflow's worker. Each decides with one
 * statement and can be repeated, so a lost reply does no harm and the row's lock settles every race.
 */
export function sagaActivities<Tables>(db: Kysely<Tables>): RecordActivities {
  async function upsert(
    saga: SagaIdentity,
    first: Omit<Row, 'dismissed_steps'>,
    change: RawBuilder<unknown>,
  ): Promise<Row> {
    const { workflowNamespace: namespace, workflowExecution, taskQueue } = activityInfo();
    const { workflowId } = workflowExecution!;
    // Only a saga that an earlier release began has its input compared here. An empty hash is one that is not known.
    const inputHash = saga.baseId ? '' : saga.inputHash;
    const [row] = await queryJson(
      db,
      sql<Row>`
        insert into saga_chaos.sagas as saga (id, base_id, name, input_hash, namespace, workflow_id, task_queue,
          direction, status, compensations, calls, forward_steps, kept_steps, restored)
        values (${saga.id}, ${saga.baseId ?? null}, ${saga.name}, ${inputHash}, ${namespace}, ${workflowId},
          ${taskQueue}, ${first.direction}, ${first.status}, ${json(first.compensations)}, ${json(first.calls)},
          ${first.forward_steps}, ${first.kept_steps}, ${first.restored})
        on conflict (id) do update set updated_at = now(), ${change}
        where excluded.input_hash = '' or saga.input_hash in ('', excluded.input_hash)
        returning to_json(saga.*)::text as json`,
    );
    if (!row) throw inputDiffers(workflowId, saga.name);
    return row;
  }

  /** What the row should already hold, or nothing if it need not exist yet. */
  async function expected(
    saga: SagaIdentity,
    { recorded, reset }: Seen,
  ): Promise<Compensation[] | undefined> {
    if (recorded || !reset) return recorded;
    const rows = await query(db, sql`select id from saga_chaos.sagas where id = ${saga.id}`);
    return rows.length === 0 && (await earlierRunWentFurther()) ? [] : undefined;
  }

  return {
    openSaga: (opening) => openSaga(db, opening),
    markSaga: (...args) => markSaga(db, ...args),

    async recordCompensations(saga, added, { failed = [], lasting = [], path, ...seen } = {}) {
      const recorded = await expected(saga, seen);
      const all = [...(recorded ?? []), ...added];
      if (added[0] && Buffer.byteLength(JSON.stringify(all)) > MOST_BYTES)
        return { step: added[0].step, reason: 'too-large' };
      const compensations = await storedCompensations(saga, all);
      const calls = storedCalls([...all.map(callOf), ...lasting]);
      // The row also holds what other runs, and steps beside these, have added.
      const merged = sql`(excluded.compensations || saga.compensations)`;
      const size = sql`coalesce(substring(value from ${SEALED_SIZE})::int, octet_length(value))`;
      const takes = sql`(saga.direction is null
        and (select coalesce(sum(${size}), 0) from jsonb_each_text(${merged})) <= ${MOST_BYTES})`;
      const row = await upsert(
        saga,
        { ...UNDECIDED, compensations, calls, restored: recorded !== undefined },
        sql`replaced = false,
            restored = case when saga.direction is null then ${wasLost(recorded)} else saga.restored end,
            compensations = case when ${takes} then ${merged} else saga.compensations end,
            calls = case when ${takes} then excluded.calls || saga.calls else saga.calls end,
            lasting_steps = case when ${takes} then ${withLasting(LASTING, lasting, path)} else ${LASTING} end`,
      );
      const refusal = refusalOf(row, [...added.map(callOf), ...lasting], failed);
      if (refusal || row.direction) return refusal ?? row.direction;

      const repeats = added.some(({ step }) => row.compensations[step] !== compensations[step]);
      const moved = repeats ? reorder(await compensationsOf(row), recorded ?? [], added) : [];
      if (moved.length > 0)
        await execute(
          db,
          sql`
            update saga_chaos.sagas set compensations = compensations || ${json(await storedCompensations(saga, moved))}
            where id = ${saga.id} and direction is null`,
        );
      return null;
    },

    async recordLateSteps(saga, steps, path) {
      const open = sql`status <> 'closed'`;
      const [row] = await query(
        db,
        sql<Row>`
          update saga_chaos.sagas as saga set updated_at = now(), replaced = false,
            calls = case when ${open} then ${json(storedCalls(steps))} || calls else calls end,
            lasting_steps = case when ${open} then ${withLasting(LASTING, steps, path)} else ${LASTING} end
          where id = ${saga.id} returning calls, compensations, dismissed_steps, restored`,
      );
      // A record that was lost knows too little to refuse a step.
      if (!row || row.restored) return null;
      for (const call of steps) {
        const { step } = call;
        const recorded = recordedCall(row, step);
        if (!recorded || row.dismissed_steps.some((name) => isPartOf(step, name)))
          return { step, reason: 'excluded' };
        if (!isSameCall(recorded, call)) return { step, reason: 'name-taken' };
      }
      return null;
    },

    async decideSaga(saga, direction, forwardSteps, { kept = null, confirmed, path, ...seen } = {}) {
      const recorded = await expected(saga, seen);
      const forward = direction === 'forward';
      const decided = {
        direction,
        status: 'open',
        forward_steps: forward ? forwardSteps : [],
        kept_steps: forward ? kept : null,
      };
      const sure = !forward || confirmed === true;
      const decides = sql`(saga.direction is null and (${sure} or not ${wasLost(recorded)}))`;
      const finishes = forward && forwardSteps.length === 0;
      const noStrays = sql`coalesce(
        (excluded.compensations || saga.compensations)
          - case when saga.direction is null then ${kept}::text[] else saga.kept_steps end = '{}', true)`;
      // A run that took another path than the saga did has not finished it.
      const samePath = sql`coalesce(saga.kept_steps @> ${kept}::text[] and saga.kept_steps <@ ${kept}::text[], true)`;
      const own = recorded ?? [];
      const steps = {
        compensations: await storedCompensations(saga, own),
        calls: storedCalls(own.map(callOf)),
      };
      const row = await upsert(
        saga,
        recorded === undefined
          ? { ...decided, ...steps, status: finishes ? 'closed' : 'open', restored: false }
          : { ...(sure ? decided : UNDECIDED), ...steps, restored: true },
        sql`restored = ${wasLost(recorded)},
            compensations = excluded.compensations || saga.compensations,
            calls = excluded.calls || saga.calls,
            direction = case when ${decides} then ${direction} else saga.direction end,
            forward_steps = case when ${decides} then ${decided.forward_steps} else saga.forward_steps end,
            kept_steps = case when ${decides} then ${decided.kept_steps} else saga.kept_steps end,
            status = case when ${finishes} and (${decides} or saga.direction = 'forward')
                           and ${noStrays} and ${samePath} and ${overlooked(path)} = '{}'
                          then 'closed' else saga.status end`,
      );
      const stay = new Set([...(row.kept_steps ?? []), ...row.dismissed_steps]);
      const isDue = (step: string): boolean =>
        (row.direction === 'back' || row.kept_steps !== null) && !stay.has(step);
      // A closed saga's inputs are erased. A run can have repeated only the steps in its history, which has them.
      const due = new Map([
        ...own.map((entry) => [entry.step, entry] as const),
        ...(await compensationsOf(row, isDue)),
      ]);
      const undo = [...due.values()].filter(({ step }) => isDue(step));
      return {
        id: saga.id,
        direction: row.direction,
        closed: row.status === 'closed',
        compensations: row.direction === 'back' ? undo : [],
        forwardSteps: row.forward_steps,
        kept: row.kept_steps,
        keptAs: row.kept_steps?.map((step) => recordedCall(row, step) ?? null),
        strays: row.direction === 'back' ? [] : undo,
        restored: row.restored,
        dismissed: row.dismissed_steps,
      };
    },
  };
}
