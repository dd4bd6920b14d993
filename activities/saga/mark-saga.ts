import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import type { Marked, Path, SagaIdentity, SagaState } from '../../workflows/saga/record.js';
import type { LeftStep } from '../../workflows/saga/result.js';
import { queryJson } from '../database/query.js';
import { overlooked } from './saga-row.js';
import { isSealed, seal } from './seal.js';

/** A message can quote an input. It is stored only while an operator needs it, and if the worker protects nothing. */
async function storedLeft(status: SagaState, left: LeftStep[]): Promise<string> {
  const shown = status === 'needs-attention' && !(await seal([left])).some(isSealed);
  return JSON.stringify(shown ? left : left.map(({ step }) => ({ step })));
}

export async function markSaga<Tables>(
  db: Kysely<Tables>,
  saga: SagaIdentity,
  status: SagaState,
  left: LeftStep[],
  path?: Path,
): Promise<Marked> {
  const parks = status === 'needs-attention';
  const names = sql`${left.map(({ step }) => step)}::text[]`;
  const settled = sql`(${parks} and saga.dismissed_steps @> ${names})`;
  const stays = sql`(${settled} or ${overlooked(path)} <> '{}')`;
  const stored = await storedLeft(status, left);
  // A late writer must not reopen a closed saga. One that was undone can park again after a reset.
  const late = sql`(status = 'closed' and (${status} = 'open' or direction is not distinct from 'forward'))`;
  const [row] = await queryJson(
    db,
    sql<Marked>`
      update saga_chaos.sagas as saga set updated_at = now(),
        status = case when ${late} or ${stays} then status else ${status} end,
        left_steps = case when ${late} or ${stays} then left_steps else ${stored}::json end,
        dismissed_steps = case when ${late} or ${parks} then dismissed_steps
          else array(select unnest(dismissed_steps) union select unnest(${names}) order by 1) end
      where id = ${saga.id}
      returning json_build_object('dismissed', ${settled},
        'overlooked', case when status = 'closed' then '{}' else ${overlooked(path)} end)::text as json`,
  );
  return row ?? {};
}
