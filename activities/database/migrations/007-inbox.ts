// Planning these statements would cost more than running them, so they are functions, whose plans are kept. A plan may
// be made while a table is empty, when all indexes look alike. So a query asks for an order that only its index has.
const INDEXED = `language plpgsql set plan_cache_mode = force_generic_plan
  set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off`;
const WAKE = 'update saga_chaos.inbox_waiting set due_at = now() where ctid = any';
const IS_ASLEEP = 'due_at is null and dead_at is null';
const ITS_SUBJECT = 'array[consumer, source, subject] = array[m.consumer, m.source, m.subject]';
const ITSELF = '(consumer, source, id, sequence) = (m.consumer, m.source, m.id, m.sequence)';

export const inboxStamps = `
  -- The stamp is that of the last event only while "stamped_sequence" is "last_sequence". An inbox that is older than
  -- this migration moves the number alone. The tables are altered in the order in which a running inbox locks them.
  alter table saga_chaos.inbox_subjects add last_stamp bigint, add stamped_sequence integer;
  alter table saga_chaos.inbox_waiting add stamp bigint, add previous_stamp bigint;
  -- Of the event's data.
  alter table saga_chaos.inbox add digest text;

  drop index saga_chaos.inbox_waiting_next;
  create index inbox_waiting_next on saga_chaos.inbox_waiting ((array[consumer, source, subject]), sequence)
  where sequence > 0;
  create index inbox_waiting_ready on saga_chaos.inbox_waiting ((array[consumer, source, subject]), previous_stamp)
  where previous_stamp is not null;

  create type saga_chaos.inbox_message as (
    consumer text, source text, id text, sequence integer, subject text, stamp bigint, previous_stamp bigint);

  -- Waits for the message's turn, and then says what is known of it and its subject. Null if the turn does not come.
  create function saga_chaos.inbox_standing(m saga_chaos.inbox_message, its_body bytea, turn text, wait_ms integer)
  returns json ${INDEXED} as $$
  declare
    its saga_chaos.inbox_subjects;
    known saga_chaos.inbox;
    kept saga_chaos.inbox_waiting;
    first_kept integer;
  begin
    if not saga_chaos.inbox_turn(turn, wait_ms) then return null; end if;
    select * into its from saga_chaos.inbox_subjects where (consumer, source, subject) = (m.consumer, m.source, m.subject);
    if its.stamped_sequence <> its.last_sequence then its.last_stamp := null; end if;
    select * into kept from saga_chaos.inbox_waiting where ${ITSELF};
    select * into known from saga_chaos.inbox
    where (consumer, source) = (m.consumer, m.source) and id between m.id and m.id order by id;
    if its.last_sequence is null then
      select sequence into first_kept from saga_chaos.inbox_waiting
      where ${ITS_SUBJECT} and sequence > 0 order by sequence limit 1;
    end if;
    perform from saga_chaos.inbox_waiting
    where ${ITS_SUBJECT} and previous_stamp <= coalesce(its.last_stamp, m.previous_stamp)
      and coalesce(stamp > its.last_stamp, sequence > its.last_sequence, true) and stamp < m.stamp and not ${ITSELF}
    order by previous_stamp limit 1;

    return json_build_object(
      'last', its.last_sequence, 'lastStamp', its.last_stamp, 'firstKept', first_kept, 'behindKept', found,
      'prunedThrough', its.pruned_through, 'prunedBefore', 1000 * extract(epoch from its.pruned_before),
      'applied', known.id is not null, 'digest', known.digest, 'attempts', kept.attempts, 'discarded', kept.discarded,
      'failed', kept.error is not null, 'retried', kept.error is not null and kept.dead_at is null,
      'resting', case when kept.body <> its_body then null
        when kept.dead_at is not null then 'dead-letter' when kept.due_at > clock_timestamp() then 'waiting' end);
  end $$;

  -- Records the message as dealt with, and returns whether another of its subject was waiting for it.
  create function saga_chaos.inbox_advance(m saga_chaos.inbox_message, its_digest text, is_last boolean)
  returns boolean ${INDEXED} as $$
  declare
    successor bigint := nullif(m.sequence, 0) + 1::bigint;
    freed boolean;
  begin
    insert into saga_chaos.inbox (consumer, source, id, subject, sequence, digest)
    values (m.consumer, m.source, m.id, m.subject, nullif(m.sequence, 0), its_digest) on conflict do nothing;
    -- A restored producer may have added it again under this number, and its successors wait for that stamp.
    delete from saga_chaos.inbox_waiting where ${ITSELF} and coalesce(stamp, 0) <= coalesce(m.stamp, 0);

    ${WAKE}(array(
      select ctid from saga_chaos.inbox_waiting
      where ${ITS_SUBJECT} and sequence > 0 and sequence between successor and successor and ${IS_ASLEEP}
      order by sequence));
    freed := found;
    if not is_last then return freed; end if;

    insert into saga_chaos.inbox_subjects (consumer, source, subject, last_sequence, stamped_sequence, last_stamp)
    values (m.consumer, m.source, m.subject, m.sequence, m.sequence, m.stamp)
    on conflict (consumer, source, subject)
    do update set last_sequence = m.sequence, stamped_sequence = m.sequence, last_stamp = m.stamp;
    ${WAKE}(array(
      select ctid from saga_chaos.inbox_waiting
      where ${ITS_SUBJECT} and previous_stamp <= m.stamp and ${IS_ASLEEP} order by previous_stamp));
    return freed or found;
  end $$;`;
