// Relays take turns under one lock, for the length of one statement. Without the turns, an event could be set
// aside behind one that is being removed. That statement returns no bodies: the lock lasts until its result is
// sent, and a large one would wait for a relay that is paused or cut off.
export const relay = `
  create sequence saga_chaos.outbox_leases;

  -- A waiter's client gives up after 5 s, and its session would stay in the lock's queue.
  create function saga_chaos.relay_turn() returns void language plpgsql set lock_timeout = '4s' as $$
  begin
    if current_setting('transaction_isolation') <> 'read committed' then
      raise exception 'The relay needs default_transaction_isolation = ''read committed'' on its connection';
    end if;
    perform pg_advisory_xact_lock(hashtextextended('saga_chaos.outbox_queue', 0));
  end $$;

  -- Takes a relay's reports, and leases it up to "wanted" subjects, each with its next events.
  -- A queue's statistics are always stale, so the planner is held to the indexes.
  create function saga_chaos.relay_exchange(reports json, wanted integer, run_length integer, lease_ms integer)
  returns table (stream bigint, sequence integer, lease bigint, attempts integer, discarded boolean, "position" bigint)
  language plpgsql
  set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
  set jit = off set plan_cache_mode = force_generic_plan as $$
  #variable_conflict use_column
  declare
    granted bigint := nextval('saga_chaos.outbox_leases');
    streams bigint[];
  begin
    perform saga_chaos.relay_turn();

    -- A report counts only under the lease that is in force, so a late one cannot overwrite its successor's.
    with held as materialized (
      select r.* from json_to_recordset(reports)
        as r (stream bigint, lease bigint, first integer, next integer, error text, retry_ms integer)
      join saga_chaos.outbox_queue q on (q.stream, q.sequence) = (r.stream, r.first) and q.lease = r.lease
    ), delivered as (
      delete from saga_chaos.outbox_queue q using held r
      where q.stream = r.stream and q.sequence >= r.first and q.sequence < r.next
    ), stopped as (
      update saga_chaos.outbox_queue q
      set lease = null, error = r.error, attempts = q.attempts + (r.error is not null)::integer,
        due_at = now() + r.retry_ms * interval '1 millisecond',
        dead_at = case when r.retry_ms is null then now() end
      from held r where (q.stream, q.sequence) = (r.stream, r.next) and (r.error is not null or r.next = r.first)
    )
    select array_agg(r.stream) into streams from held r;

    update saga_chaos.outbox_queue q set due_at = now()
    from unnest(streams) as s (stream)
    where q.stream = s.stream and q.due_at is null and q.dead_at is null
      and q.sequence = (select min(h.sequence) from saga_chaos.outbox_queue h where h.stream = s.stream);

    -- An event behind another is set aside once, so a stuck subject costs nothing however long it grows.
    return query
    with due as materialized (
      select d.ctid, d.sequence = (select min(h.sequence) from saga_chaos.outbox_queue h where h.stream = d.stream) as head
      from saga_chaos.outbox_queue d where d.due_at <= now() order by d.due_at limit wanted
    ), seen as (
      update saga_chaos.outbox_queue q
      set due_at = case when due.head then now() + lease_ms * interval '1 millisecond' end,
        lease = case when due.head then granted end
      from due where q.ctid = due.ctid
      returning q.stream, q.sequence, due.head
    )
    select q.stream, q.sequence, granted, q.attempts, q.discarded, q.position
    from seen
    join saga_chaos.outbox_queue q
      on q.stream = seen.stream and q.sequence >= seen.sequence and q.sequence < seen.sequence + run_length
    where seen.head and q.dead_at is null
    union all
    -- A row of nulls says that some were set aside, so that there may be more to lease at once.
    (select null, null, null, null, null, null from seen where not seen.head limit 1);
  end $$;

  -- The events at these positions, for as long as those before them are under "most_bytes".
  create function saga_chaos.relay_events(positions bigint[], most_bytes integer)
  returns table ("position" bigint, event json) language plpgsql stable
  set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
  set jit = off set plan_cache_mode = force_generic_plan as $$
  begin
    return query
    select f.position, f.event from (
      select o.position, o.event, sum(o.bytes) over (order by p.place) - o.bytes as before
      from unnest(positions) with ordinality as p (wanted, place) join saga_chaos.outbox o on o.position = p.wanted
    ) as f where f.before < most_bytes;
  end $$;`;
