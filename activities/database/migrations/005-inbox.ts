export const inboxPruning = `
  -- What tells a late copy of an event from a new one, once its id has gone. This table is altered first, since a
  -- running inbox locks it first.
  alter table saga_chaos.inbox_subjects add pruned_through integer, add pruned_before timestamptz;

  -- Null for an event that has no place in an order, and in the rows of an inbox that is older than this migration.
  alter table saga_chaos.inbox add subject text, add sequence integer;
  create index inbox_by_age on saga_chaos.inbox (consumer, (sequence is not null), applied_at);

  -- Deletes up to "most" of the ids that are older than "keep", and returns how many.
  create function saga_chaos.inbox_prune(whose text, ordered boolean, keep interval, most integer)
  returns integer language plpgsql set enable_seqscan = off as $$
  declare
    pruned integer;
  begin
    -- Two at once could deadlock on the subjects.
    if not pg_try_advisory_xact_lock(hashtextextended('saga_chaos.inbox ' || whose, 0)) then return 0; end if;
    with gone as (
      delete from saga_chaos.inbox where ctid = any(array(
        select ctid from saga_chaos.inbox
        where consumer = whose and (sequence is not null) = ordered and applied_at < now() - keep
        order by applied_at limit most))
      returning source, subject, sequence, applied_at
    ), noted as (
      -- An event was made before it was applied. The margin is for a producer whose clock is ahead.
      update saga_chaos.inbox_subjects s set pruned_through = greatest(pruned_through, g.sequence),
        pruned_before = greatest(pruned_before, g.applied_at + least(keep / 2, interval '1 hour'))
      from (
        select source, subject, max(sequence) as sequence, max(applied_at) as applied_at
        from gone where ordered group by source, subject) g
      where (s.consumer, s.source, s.subject) = (whose, g.source, g.subject)
    )
    select count(*) into pruned from gone;
    return pruned;
  end $$;

  -- The function's own setting ends that of set_config when it returns, so the handler does not inherit it.
  create function saga_chaos.inbox_turn(turn text, wait_ms integer) returns boolean language plpgsql
  set lock_timeout = 0 as $$
  begin
    perform set_config('lock_timeout', wait_ms::text, true);
    perform pg_advisory_xact_lock(hashtextextended(turn, 0));
    return true;
  exception when lock_not_available then
    return false;
  end $$;`;
