// As in 003, relays take turns under one lock, and the planner is held to the indexes.
export const relayLanes = `
  -- First tries and retries lie apart, so that neither is searched for among the other.
  drop index saga_chaos.outbox_queue_due;
  create index outbox_queue_due on saga_chaos.outbox_queue (due_at) where due_at is not null and attempts = 0;
  create index outbox_queue_retries on saga_chaos.outbox_queue (due_at) where due_at is not null and attempts > 0;

  -- Takes a relay's reports. One counts only under the lease that is in force, so a late one cannot overwrite its
  -- successor's. The events from "first" up to "next" were delivered, and an error is that of "next".
  create function saga_chaos.relay_report(
    streams bigint[], leases bigint[], firsts integer[], nexts integer[], errors text[], retries_ms integer[])
  returns void language plpgsql as $$
  begin
    with r as materialized (
      select * from unnest(streams, leases, firsts, nexts, errors, retries_ms)
        as r (stream, lease, first, next, error, retry_ms)
    ), advanced as (
      delete from saga_chaos.outbox_queue q using r
      where r.next > r.first and (q.stream, q.sequence, q.lease) = (r.stream, r.first, r.lease) returning r.*
    ), followers as (
      delete from saga_chaos.outbox_queue q using advanced r
      where r.next - 1 > r.first and q.stream = r.stream and q.sequence > r.first and q.sequence < r.next
    ), stopped as (
      update saga_chaos.outbox_queue q
      set lease = null, error = s.error, attempts = q.attempts + (s.error is not null)::integer,
        due_at = now() + s.retry_ms * interval '1 millisecond',
        dead_at = case when s.retry_ms is null then now() end
      from (select * from r where next = first union all select * from advanced where error is not null) as s
      where (q.stream, q.sequence) = (s.stream, s.next) and (s.next > s.first or q.lease = s.lease)
    )
    select array_agg(stream), array_agg(next) into streams, nexts from advanced;

    update saga_chaos.outbox_queue set due_at = now() where ctid = any(array(
      select head.ctid from unnest(streams, nexts) as s (stream, next), lateral (
        select h.ctid, h.due_at, h.dead_at from saga_chaos.outbox_queue h
        where h.stream = s.stream and h.sequence >= s.next order by h.sequence limit 1) as head
      where head.due_at is null and head.dead_at is null));
  end $$;

  -- Takes reports, and leases subjects, each with its next events: up to "oldest" of those that have been due the
  -- longest, no more than "retries" of them after a failure, and up to "newest" that came within "newest_ms".
  create function saga_chaos.relay_lease(
    streams bigint[], leases bigint[], firsts integer[], nexts integer[], errors text[], retries_ms integer[],
    oldest integer, retries integer, newest integer, newest_ms integer, run_length integer, lease_ms integer)
  returns table (
    stream bigint, sequence integer, lease bigint, attempts integer, discarded boolean, "position" bigint, recent boolean)
  language plpgsql
  set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
  set jit = off set plan_cache_mode = force_generic_plan as $$
  #variable_conflict use_column
  declare
    granted bigint := nextval('saga_chaos.outbox_leases');
    old_rows tid[];
    new_rows tid[] := '{}';
  begin
    perform saga_chaos.relay_turn();
    if cardinality(streams) > 0 then
      perform saga_chaos.relay_report(streams, leases, firsts, nexts, errors, retries_ms);
    end if;

    old_rows := array(
      select due.ctid from (
        (select d.ctid, d.due_at from saga_chaos.outbox_queue d
         where d.attempts = 0 and d.due_at <= now() order by d.due_at limit oldest)
        union all
        (select d.ctid, d.due_at from saga_chaos.outbox_queue d
         where d.attempts > 0 and d.due_at <= now() order by d.due_at limit retries)
      ) as due order by due.due_at limit oldest);
    if newest > 0 then
      new_rows := array(
        select d.ctid from saga_chaos.outbox_queue d
        where d.attempts = 0 and d.ctid <> all(old_rows)
          and d.due_at between now() - newest_ms * interval '1 millisecond' and now()
        order by d.due_at desc limit newest);
    end if;

    -- An event behind another is set aside once, so a stuck subject costs nothing however long it grows.
    return query
    with seen as (
      update saga_chaos.outbox_queue q set (due_at, lease) = (
        select now() + lease_ms * interval '1 millisecond', granted
        where q.sequence = 1
          or not exists (select from saga_chaos.outbox_queue h where h.stream = q.stream and h.sequence < q.sequence))
      from unnest(old_rows || new_rows) with ordinality as picked (at, place) where q.ctid = picked.at
      returning q.stream, q.sequence, q.lease, q.attempts, q.discarded, q.position,
        picked.place > cardinality(old_rows) as recent
    )
    select * from seen where seen.lease is not null
    union all
    select q.stream, q.sequence, granted, q.attempts, q.discarded, q.position, seen.recent
    from seen
    join saga_chaos.outbox_queue q
      on q.stream = seen.stream and q.sequence > seen.sequence and q.sequence < seen.sequence::bigint + run_length
    where seen.lease is not null and q.dead_at is null
    union all
    -- A row of nulls says that some were set aside, so that there may be more to lease at once.
    (select null, null, null, null, null, null, null from seen where seen.lease is null limit 1);
  end $$;

  -- What a relay that is older than this migration calls.
  create or replace function saga_chaos.relay_exchange(reports json, wanted integer, run_length integer, lease_ms integer)
  returns table (stream bigint, sequence integer, lease bigint, attempts integer, discarded boolean, "position" bigint)
  language sql set jit = off as $$
    select l.stream, l.sequence, l.lease, l.attempts, l.discarded, l.position
    from (
      select array_agg(r.stream), array_agg(r.lease), array_agg(r.first), array_agg(r.next), array_agg(r.error),
        array_agg(r.retry_ms)
      from json_to_recordset(reports)
        as r (stream bigint, lease bigint, first integer, next integer, error text, retry_ms integer)
    ) as r (streams, leases, firsts, nexts, errors, retries_ms),
    saga_chaos.relay_lease(streams, leases, firsts, nexts, errors, retries_ms, wanted, wanted, 0, 0, run_length, lease_ms) as l
  $$;`;
