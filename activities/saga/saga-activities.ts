import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import { isSameCall } from '../../workflows/saga/call-identity.js';
import type { CallIdentity } from '../../workflows/saga/call-identity.js';
import { isPartOf } from '../../workflows/saga/names.js';
import type {
  Compensation,
  RecordActivities,
  Refusal,
  SagaIdentity,
  SagaRecord,
  Seen,
} from '../../workflows/saga/record.js';
import { reorder } from '../../workflows/saga/step-order.js';
import { earlierRunWentFurther } from './earlier-runs.js';

interface Row {
  direction: SagaRecord['direction'];
  status: string;
  compensations: Record<string, string>;
  forward_steps: string[];
  kept_steps: string[] | null;
  restored: boolean;
}

/** To be undone, a saga reads all of its compensations in one payload, and Temporal refuses one over 2 MiB. */
const MOST_BYTES = 2_000_000;

const UNDECIDED = { direction: null, status: 'open', forward_steps: [], kept_steps: null };

function byStep(list: Compensation[]): Row['compensations'] {
  return Object.fromEntries(list.map((entry) => [entry.step, JSON.stringify(entry)]));
}

function parse({ compensations }: Row): Map<string, Compensation> {
  return new Map(
    Object.entries(compensations).map(([step, text]) => [step, JSON.parse(text) as Compensation]),
  );
}

function identity({ run, context }: Compensation): CallIdentity {
  return { run, stepKey: context.stepKey };
}

/** Why the added steps may not start, given the row as the write left it. */
function refusalOf(row: Row, added: Compensation[], failed: string[]): Refusal | undefined {
  const { direction, compensations, kept_steps: kept } = row;
  if (direction === 'back') return undefined;
  const needed = kept?.find((name) => failed.some((step) => isPartOf(name, step)));
  if (needed !== undefined) return { step: needed, reason: 'kept-failed' };
  for (const entry of added) {
    const { step } = entry;
    if (kept && !kept.includes(step)) return { step, reason: 'excluded' };
    if (!Object.hasOwn(compensations, step)) {
      if (direction === null) return { step, reason: 'too-large' };
    } else if (!isSameCall(identity(JSON.parse(compensations[step]!) as Compensation), identity(entry)))
      return { step, reason: 'name-taken' };
  }
}

/** Whether the row has ever lacked something that a run had seen in it. */
function wasLost(recorded: Compensation[] = []): RawBuilder<boolean> {
  return sql`(saga.restored or not saga.compensations ?& ${recorded.map(({ step }) => step)}::text[])`;
}

/**
 * The activities that keep each saga's record; register them on the workflow's worker. Each decides with one
 * statement and can be repeated, so a lost reply does no harm and the row's lock settles every race.
 */
export function sagaActivities<Tables>(db: Kysely<Tables>): RecordActivities {
  async function upsert(saga: SagaIdentity, first: Row, change: RawBuilder<unknown>): Promise<Row> {
    const { workflowNamespace: namespace, workflowExecution, taskQueue } = activityInfo();
    const { workflowId } = workflowExecution!;
    const { rows } = await sql<Row>`
      insert into saga_chaos.sagas as saga (id, name, input_hash, namespace, workflow_id, task_queue,
        direction, status, compensations, forward_steps, kept_steps, restored)
      values (${saga.id}, ${saga.name}, ${saga.inputHash}, ${namespace}, ${workflowId}, ${taskQueue},
        ${first.direction}, ${first.status}, ${JSON.stringify(first.compensations)}, ${first.forward_steps},
        ${first.kept_steps}, ${first.restored})
      on conflict (id) do update set updated_at = now(), ${change}
      where saga.input_hash = excluded.input_hash
      returning direction, status, compensations, forward_steps, kept_steps, restored`.execute(db);
    if (rows[0]) return rows[0];
    throw ApplicationFailure.nonRetryable(
      `The workflow id "${workflowId}" has already run the saga "${saga.name}" with another input. ` +
        'Its idempotency keys would be the same; use a new workflow id.',
      'SagaIdReused',
    );
  }

  /** What the row should already hold, or nothing if it need not exist yet. */
  async function expected(
    saga: SagaIdentity,
    { recorded, reset }: Seen,
  ): Promise<Compensation[] | undefined> {
    if (recorded || !reset) return recorded;
    const { rows } = await sql`select 1 from saga_chaos.sagas where id = ${saga.id}`.execute(db);
    return rows.length === 0 && (await earlierRunWentFurther()) ? [] : undefined;
  }

  return {
    async recordCompensations(saga, added, { failed = [], ...seen } = {}) {
      const recorded = await expected(saga, seen);
      const all = [...(recorded ?? []), ...added];
      if (added[0] && Buffer.byteLength(JSON.stringify(all)) > MOST_BYTES)
        return { step: added[0].step, reason: 'too-large' };
      // The row also holds what other runs, and steps beside these, have added.
      const merged = sql`(excluded.compensations || saga.compensations)`;
      const fits = sql`(select coalesce(sum(octet_length(value)), 0) from jsonb_each_text(${merged})) <= ${MOST_BYTES}`;
      const row = await upsert(
        saga,
        { ...UNDECIDED, compensations: byStep(all), restored: recorded !== undefined },
        sql`restored = case when saga.direction is null then ${wasLost(recorded)} else saga.restored end,
            compensations = case when saga.direction is null and ${fits} then ${merged} else saga.compensations end`,
      );
      const refusal = refusalOf(row, added, failed);
      if (refusal || row.direction) return refusal ?? row.direction;

      const repeats = added.some((entry) => row.compensations[entry.step] !== JSON.stringify(entry));
      const moved = repeats ? reorder(parse(row), recorded ?? [], added) : [];
      if (moved.length > 0)
        await sql`
          update saga_chaos.sagas set compensations = compensations || ${JSON.stringify(byStep(moved))}::jsonb
          where id = ${saga.id} and direction is null`.execute(db);
      return null;
    },

    async decideSaga(saga, direction, forwardSteps, { kept = null, confirmed, ...seen } = {}) {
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
      const row = await upsert(
        saga,
        recorded === undefined
          ? { ...decided, status: finishes ? 'closed' : 'open', compensations: {}, restored: false }
          : { ...(sure ? decided : UNDECIDED), compensations: byStep(recorded), restored: true },
        sql`restored = ${wasLost(recorded)},
            compensations = excluded.compensations || saga.compensations,
            direction = case when ${decides} then ${direction} else saga.direction end,
            forward_steps = case when ${decides} then ${decided.forward_steps} else saga.forward_steps end,
            kept_steps = case when ${decides} then ${decided.kept_steps} else saga.kept_steps end,
            status = case when ${finishes} and (${decides} or saga.direction = 'forward')
                           and ${noStrays} and ${samePath}
                          then 'closed' else saga.status end`,
      );
      const stored = parse(row);
      const all = [...stored.values()];
      const stay = row.kept_steps && new Set(row.kept_steps);
      return {
        id: saga.id,
        direction: row.direction,
        closed: row.status === 'closed',
        compensations: row.direction === 'back' ? all : [],
        forwardSteps: row.forward_steps,
        kept: row.kept_steps,
        keptAs: row.kept_steps?.map((step) => (stored.has(step) ? identity(stored.get(step)!) : null)),
        strays: stay ? all.filter(({ step }) => !stay.has(step)) : [],
        restored: row.restored,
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
