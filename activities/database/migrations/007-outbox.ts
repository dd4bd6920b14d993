const MICROSECONDS = '(1000000 * extract(epoch from clock_timestamp()))::bigint';
const lock = (name: string): string => `hashtextextended('saga_chaos.outbox ${name}', 0)`;
const [COMMITTING, NOTIFYING] = [lock('committing'), lock('notifying')];

export const outboxStamps = `
  -- A restored database gives its numbers out again, but its clock has moved on.
  alter table saga_chaos.outbox_subjects
    add last_stamp bigint not null default 0, add previous_stamp bigint not null default 0;

  create or replace function saga_chaos.add_event(event_id text, event_source text, event_subject text, body json)
  returns text language plpgsql as $$
  declare
    is_own boolean;
  begin
    -- One statement, since starting each costs about as much as its insert. The event is joined as text, since
    -- Postgres's JSON operators refuse some strings that JSON allows.
    with own as (
      insert into saga_chaos.outbox_subjects as s (source, subject, last_sequence, last_stamp)
      values (event_source, event_subject, 1, ${MICROSECONDS})
      on conflict (source, subject) do update set last_sequence = s.last_sequence + 1,
        previous_stamp = s.last_stamp, last_stamp = greatest(s.last_stamp + 1, excluded.last_stamp)
      returning stream, last_sequence, last_stamp, previous_stamp
    ), added as (
      insert into saga_chaos.outbox (id, stream, sequence, event)
      select event_id, stream, last_sequence, (left(body::text, -1)
        || format(',"subjectstamp":"%s","previousstamp":"%s"}', last_stamp, previous_stamp))::json
      from own on conflict (id) do nothing returning stream, sequence, position
    )
    insert into saga_chaos.outbox_queue (stream, sequence, position) select * from added;
    if found then return 'added'; end if;

    -- A gap would keep consumers waiting.
    update saga_chaos.outbox_subjects set last_sequence = last_sequence - 1, last_stamp = previous_stamp
    where source = event_source and subject = event_subject;
    -- Rows that were restored from a dump have another server's transaction ids.
    select (added_by, added_at) = (pg_current_xact_id(), now()) into is_own from saga_chaos.outbox where id = event_id;
    return case when is_own then 'twice' else 'repeat' end;
  end $$;

  -- Transactions that notify commit one at a time, in the whole cluster. So only one of ours does at once. Those that
  -- commit beside it hold a lock instead, by which the relay that it wakes knows to look again.
  create function saga_chaos.wake_relays() returns trigger language plpgsql as $$
  begin
    if pg_try_advisory_xact_lock_shared(${COMMITTING}) then
      if not pg_try_advisory_xact_lock(${NOTIFYING}) then return null; end if;
    end if;
    perform pg_notify('saga_chaos_outbox', '');
    return null;
  end $$;
  -- Deferred, so that a long transaction holds the locks only while it commits.
  create constraint trigger wake_relays after insert on saga_chaos.outbox_queue
  deferrable initially deferred for each row execute function saga_chaos.wake_relays();

  -- Whether an event may yet appear with no notification. A producer that meets the first lock here has the second.
  create function saga_chaos.outbox_committing() returns boolean language plpgsql as $$
  declare
    key bigint;
  begin
    foreach key in array array[${NOTIFYING}, ${COMMITTING}] loop
      if not (case when pg_try_advisory_lock(key) then pg_advisory_unlock(key) else false end) then return true; end if;
    end loop;
    return false;
  end $$;

  -- Leases come from the clock too. From a restored sequence, a relay's report on events that are gone could pass for
  -- one on those that took their numbers. The rest of the function stays as it is, and so does the sequence, since
  -- dropping it could deadlock with a running relay.
  do $do$ begin
    execute replace(
      pg_get_functiondef('saga_chaos.relay_lease'::regproc), $$nextval('saga_chaos.outbox_leases')$$, $$${MICROSECONDS}$$);
  end $do$;`;
