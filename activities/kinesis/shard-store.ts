import { sql } from 'kysely';
import type { Kysely, RawBuilder } from 'kysely';
import { execute, query } from '../database/query.js';
import type { Shard } from './client.js';

/** The right to read a shard's next page, and the place to read from. */
export interface ShardLease {
  shard: string;
  lease: string;
  checkpoint: string | null;
  iterator: string | null;
  finished: boolean;
}

const later = (ms: number): RawBuilder<unknown> => sql`now() + ${ms} * interval '1 millisecond'`;

/** One consumer's places in one stream, which its processes share. */
export class ShardStore<Tables> {
  private readonly own: RawBuilder<unknown>;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly consumer: string,
    private readonly stream: string,
  ) {
    this.own = sql`(consumer, stream) = (${consumer}, ${stream})`;
  }

  /** Takes over a list of the stream's shards from `listedAt`. Resolves to those that went before their end was read. */
  async update(shards: Shard[], listedAt: number): Promise<string[]> {
    const listed = shards.map((each) => ({
      shard: each.ShardId,
      first_sequence: each.SequenceNumberRange?.StartingSequenceNumber,
      parents: [each.ParentShardId, each.AdjacentParentShardId].filter(Boolean),
    }));
    await execute(
      this.db,
      sql`
      insert into saga_chaos_kinesis.shards as s (consumer, stream, shard, first_sequence, parents)
      select ${this.consumer}, ${this.stream}, *
      from json_to_recordset(${JSON.stringify(listed)}) as l (shard text, first_sequence text, parents text[])
      order by shard
      on conflict (consumer, stream, shard) do update
      set first_sequence = excluded.first_sequence, parents = excluded.parents, added_at = now(),
        checkpoint = null, iterator = null, finished = false, lease = s.lease + 1, due_at = now()
      where s.first_sequence <> excluded.first_sequence`,
    );
    // Another process may have added a shard from a newer list.
    const gone = await query(
      this.db,
      sql<Pick<ShardLease, 'shard' | 'finished'>>`
      delete from saga_chaos_kinesis.shards
      where ${this.own} and shard <> all(${listed.map(({ shard }) => shard)}) and added_at < ${later(listedAt - performance.now())}
      returning shard, finished`,
    );
    return gone.filter(({ finished }) => !finished).map(({ shard }) => shard);
  }

  /** Leases shards that are due. One that came from a split or a merge waits until its parents are finished. */
  lease(wanted: number, leaseMs: number): Promise<ShardLease[]> {
    return query(
      this.db,
      sql<ShardLease>`
      update saga_chaos_kinesis.shards set lease = lease + 1, due_at = ${later(leaseMs)}
      where ${this.own} and shard = any(array(
        select shard from saga_chaos_kinesis.shards child
        where ${this.own} and not finished and due_at <= now() and not exists (
          select from saga_chaos_kinesis.shards where ${this.own} and shard = any(child.parents) and not finished)
        order by due_at limit ${wanted} for update skip locked))
      returning shard, lease::text, checkpoint, iterator, finished`,
    );
  }

  /** Saves the place and ends the lease, unless another reader has taken the shard over. */
  async release({ shard, lease, checkpoint, iterator, finished }: ShardLease, restMs: number): Promise<void> {
    await execute(
      this.db,
      sql`
      update saga_chaos_kinesis.shards
      set checkpoint = ${checkpoint}, iterator = ${iterator}, finished = ${finished}, due_at = ${later(restMs)}
      where ${this.own} and shard = ${shard} and lease = ${lease}`,
    );
  }
}
