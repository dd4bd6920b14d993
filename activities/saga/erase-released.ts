// Earlier releases left inputs, messages and a plain hash of the input in the rows of closed sagas.
import type { Client } from '@temporalio/client';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { execute, query } from '../database/query.js';
import { json, recordedCall, storedCalls } from './saga-row.js';
import type { Row } from './saga-row.js';

/** A row can hold 2 MB. */
const PAGE = 20;
const HASHES = 1000;

type Closed = Pick<Row, 'calls' | 'compensations'> & {
  id: string;
  left_steps: { step: string }[];
  at: string;
};

/** Returns a function that erases some of that, and says whether there is more. It leaves `updated_at` as it is. */
export function releasedEraser<Tables>(
  db: Kysely<Tables>,
  client: Client,
  idleMs: number,
): () => Promise<boolean> {
  const { namespace } = client.options;
  const closedFor = (ms: number): unknown =>
    sql`namespace = ${namespace} and status = 'closed' and updated_at < now() - ${ms} * interval '1 millisecond'`;

  async function eraseInputs(): Promise<boolean> {
    const rows = await query(
      db,
      sql<Closed>`
        select id, calls, compensations, left_steps, updated_at as at from saga_chaos.sagas
        where ${closedFor(idleMs)} and (compensations <> '{}' or left_steps::text like '%"message":%') limit ${PAGE}`,
    );
    for (const row of rows) {
      const calls = Object.keys(row.compensations).map((step) => ({ step, ...recordedCall(row, step)! }));
      const left = row.left_steps.map(({ step }) => ({ step }));
      await execute(
        db,
        sql`
          update saga_chaos.sagas set compensations = '{}', calls = calls || ${json(storedCalls(calls))},
            left_steps = ${JSON.stringify(left)},
            dismissed_steps = array(select unnest(dismissed_steps) union select unnest(${left.map(({ step }) => step)}::text[]))
          where id = ${row.id} and updated_at = ${row.at}`,
      );
    }
    return rows.length === PAGE;
  }

  let retentionMs: number | undefined;
  /** A worker of an earlier release needs the hash for as long as the workflow can be reset. */
  async function eraseHashes(): Promise<boolean> {
    const hashed = (ms: number, limit: number): unknown =>
      sql`select id from saga_chaos.sagas where ${closedFor(ms)} and base_id is null and input_hash <> '' limit ${limit}`;
    if (retentionMs === undefined) {
      if ((await query(db, sql`${hashed(idleMs, 1)}`)).length === 0) return false;
      const { config } = await client.workflowService.describeNamespace({ namespace });
      retentionMs = 1000 * Number(config!.workflowExecutionRetentionTtl!.seconds);
    }
    const erased = await query(
      db,
      sql`update saga_chaos.sagas set input_hash = '' where id in (${hashed(retentionMs, HASHES)}) returning id`,
    );
    return erased.length === HASHES;
  }

  return async () => (await eraseInputs()) || eraseHashes();
}
