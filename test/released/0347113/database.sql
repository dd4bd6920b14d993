SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA saga_chaos;

CREATE SCHEMA saga_chaos_kinesis;

CREATE FUNCTION saga_chaos.add_event(event_id text, event_source text, event_subject text, body json) RETURNS text
    LANGUAGE plpgsql
    AS $$
  declare
    own saga_chaos.outbox_subjects;
    earlier xid8;
    added bigint;
  begin
    insert into saga_chaos.outbox_subjects as s (source, subject, last_sequence)
    values (event_source, event_subject, 1)
    on conflict (source, subject) do update set last_sequence = s.last_sequence + 1
    returning * into own;

    select added_by into earlier from saga_chaos.outbox where id = event_id;
    if found then
      -- A gap in the numbers would keep consumers waiting.
      update saga_chaos.outbox_subjects set last_sequence = last_sequence - 1 where stream = own.stream;
      return case when earlier = pg_current_xact_id() then 'twice' else 'repeat' end;
    end if;

    insert into saga_chaos.outbox (id, stream, sequence, event)
    values (event_id, own.stream, own.last_sequence, body) returning position into added;
    insert into saga_chaos.outbox_queue (stream, sequence, position) values (own.stream, own.last_sequence, added);
    perform pg_notify('saga_chaos_outbox', '');
    return 'added';
  end $$;

CREATE FUNCTION saga_chaos.inbox_prune(whose text, ordered boolean, keep interval, most integer) RETURNS integer
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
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

CREATE FUNCTION saga_chaos.inbox_turn(turn text, wait_ms integer) RETURNS boolean
    LANGUAGE plpgsql
    SET lock_timeout TO '0'
    AS $$
  begin
    perform set_config('lock_timeout', wait_ms::text, true);
    perform pg_advisory_xact_lock(hashtextextended(turn, 0));
    return true;
  exception when lock_not_available then
    return false;
  end $$;

CREATE FUNCTION saga_chaos.relay_events(positions bigint[], most_bytes integer) RETURNS TABLE("position" bigint, event json)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
  begin
    return query
    select f.position, f.event from (
      select o.position, o.event, sum(o.bytes) over (order by p.place) - o.bytes as before
      from unnest(positions) with ordinality as p (wanted, place) join saga_chaos.outbox o on o.position = p.wanted
    ) as f where f.before < most_bytes;
  end $$;

CREATE FUNCTION saga_chaos.relay_exchange(reports json, wanted integer, run_length integer, lease_ms integer) RETURNS TABLE(stream bigint, sequence integer, lease bigint, attempts integer, discarded boolean, "position" bigint)
    LANGUAGE sql
    SET jit TO 'off'
    AS $$
    select l.stream, l.sequence, l.lease, l.attempts, l.discarded, l.position
    from (
      select array_agg(r.stream), array_agg(r.lease), array_agg(r.first), array_agg(r.next), array_agg(r.error),
        array_agg(r.retry_ms)
      from json_to_recordset(reports)
        as r (stream bigint, lease bigint, first integer, next integer, error text, retry_ms integer)
    ) as r (streams, leases, firsts, nexts, errors, retries_ms),
    saga_chaos.relay_lease(streams, leases, firsts, nexts, errors, retries_ms, wanted, wanted, 0, 0, run_length, lease_ms) as l
  $$;

CREATE FUNCTION saga_chaos.relay_lease(streams bigint[], leases bigint[], firsts integer[], nexts integer[], errors text[], retries_ms integer[], oldest integer, retries integer, newest integer, newest_ms integer, run_length integer, lease_ms integer) RETURNS TABLE(stream bigint, sequence integer, lease bigint, attempts integer, discarded boolean, "position" bigint, recent boolean)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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

CREATE FUNCTION saga_chaos.relay_report(streams bigint[], leases bigint[], firsts integer[], nexts integer[], errors text[], retries_ms integer[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION saga_chaos.relay_turn() RETURNS void
    LANGUAGE plpgsql
    SET lock_timeout TO '4s'
    AS $$
  begin
    if current_setting('transaction_isolation') <> 'read committed' then
      raise exception 'The relay needs default_transaction_isolation = ''read committed'' on its connection';
    end if;
    perform pg_advisory_xact_lock(hashtextextended('saga_chaos.outbox_queue', 0));
  end $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE saga_chaos.inbox (
    consumer text NOT NULL,
    source text NOT NULL,
    id text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL,
    subject text,
    sequence integer
);

CREATE TABLE saga_chaos.inbox_subjects (
    consumer text NOT NULL,
    source text NOT NULL,
    subject text NOT NULL,
    last_sequence integer NOT NULL,
    pruned_through integer,
    pruned_before timestamp with time zone
);

CREATE TABLE saga_chaos.inbox_waiting (
    consumer text NOT NULL,
    source text NOT NULL,
    id text NOT NULL,
    sequence integer NOT NULL,
    subject text,
    body bytea NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    error text,
    dead_at timestamp with time zone,
    discarded boolean DEFAULT false NOT NULL
);

CREATE TABLE saga_chaos.kysely_migration (
    name character varying(255) NOT NULL,
    "timestamp" character varying(255) NOT NULL
);

CREATE TABLE saga_chaos.migrations (
    name character varying(255) NOT NULL,
    "timestamp" character varying(255) NOT NULL
);

CREATE TABLE saga_chaos.outbox (
    "position" bigint NOT NULL,
    id text NOT NULL,
    stream bigint NOT NULL,
    sequence integer NOT NULL,
    event json NOT NULL,
    bytes integer GENERATED ALWAYS AS (octet_length((event)::text)) STORED NOT NULL,
    added_by xid8 DEFAULT pg_current_xact_id() NOT NULL,
    added_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE SEQUENCE saga_chaos.outbox_leases
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER TABLE saga_chaos.outbox ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME saga_chaos.outbox_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE saga_chaos.outbox_queue (
    stream bigint NOT NULL,
    sequence integer NOT NULL,
    "position" bigint NOT NULL,
    due_at timestamp with time zone DEFAULT now(),
    lease bigint,
    attempts integer DEFAULT 0 NOT NULL,
    error text,
    dead_at timestamp with time zone,
    discarded boolean DEFAULT false NOT NULL
);

CREATE TABLE saga_chaos.outbox_subjects (
    stream bigint NOT NULL,
    source text NOT NULL,
    subject text NOT NULL,
    last_sequence integer DEFAULT 0 NOT NULL
);

ALTER TABLE saga_chaos.outbox_subjects ALTER COLUMN stream ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME saga_chaos.outbox_subjects_stream_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE saga_chaos.sagas (
    id text NOT NULL,
    name text NOT NULL,
    input_hash text NOT NULL,
    namespace text NOT NULL,
    workflow_id text NOT NULL,
    task_queue text NOT NULL,
    direction text,
    status text DEFAULT 'open'::text NOT NULL,
    compensations jsonb DEFAULT '{}'::jsonb NOT NULL,
    forward_steps text[] DEFAULT '{}'::text[] NOT NULL,
    left_steps json DEFAULT '[]'::json NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    kept_steps text[],
    restored boolean DEFAULT false NOT NULL,
    CONSTRAINT sagas_direction_check CHECK ((direction = ANY (ARRAY['forward'::text, 'back'::text]))),
    CONSTRAINT sagas_status_check CHECK ((status = ANY (ARRAY['open'::text, 'needs-attention'::text, 'closed'::text])))
);

CREATE TABLE saga_chaos_kinesis.kysely_migration (
    name character varying(255) NOT NULL,
    "timestamp" character varying(255) NOT NULL
);

CREATE TABLE saga_chaos_kinesis.shards (
    consumer text NOT NULL,
    stream text NOT NULL,
    shard text NOT NULL,
    first_sequence text NOT NULL,
    parents text[] NOT NULL,
    added_at timestamp with time zone DEFAULT now() NOT NULL,
    checkpoint text,
    iterator text,
    finished boolean DEFAULT false NOT NULL,
    lease bigint DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);

INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'orders', 'a6afb8abce608ce1da07015c674e0f6f49b0d19ea4a6da7725a2509b12c40292', '2027-01-02 12:30:35.823335+00', 'order-completed', 1);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'orders', 'a67546baf3ec2463463bba4d063ede30c74eb26ecb9acb0bf167fdfab7ff7dd0', '2027-01-02 12:30:35.82461+00', 'order-resolved', 1);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'orders', '080a488007f6e74dfb0a9552b9e2a288693ca83fe4f8d148a4ce152950403051', '2027-01-02 12:30:35.843027+00', 'order-completed', 2);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'orders', 'c5bf860530c21795d731966f1cb7bbab9df82b24e18aa76fdeb23d93b8a430cc', '2027-01-02 12:30:35.844121+00', 'order-resolved', 2);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'orders', '76547fa05e6a7e5e357dc62e372a3987bd0708e67b146d1c9a41080fff57c4d8', '2027-01-02 12:30:35.869859+00', 'order-completed', 3);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'orders', '5c3009216893515ab15f061fb6e4d06deaf722c5efc174fe4bc27bbfb8b420c8', '2027-01-02 12:30:35.870463+00', 'order-resolved', 3);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'orders', '3935b27d46bbb56f09e6c0fe2c37d5b138271000ae411dcdbed121ca2727f049', '2027-01-02 12:30:35.863797+00', 'order-parked', 1);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'test', '4f02cea67c0643b155b508b69b055be73edb9e96326eb404aa2337a72a9a1c95', '2027-01-02 12:30:35.861532+00', 'applied', 1);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'orders', '1e6842cf4a2186ff8a4b4365cf5a4c0b5903004e95052b6ca5f3ef74fc0aa870', '2027-01-02 12:30:35.898195+00', 'order-parked', 2);
INSERT INTO saga_chaos.inbox (consumer, source, id, applied_at, subject, sequence) VALUES ('test', 'test', 'ca84ce715214f22dd3703caae7dedc2318df7402ec2a702f13e2aee34b7de8a6', '2027-01-02 12:30:35.903797+00', 'applied', 2);

INSERT INTO saga_chaos.inbox_subjects (consumer, source, subject, last_sequence, pruned_through, pruned_before) VALUES ('test', 'test', 'pruned', 2, 2, '2027-01-02 12:30:35.721839+00');
INSERT INTO saga_chaos.inbox_subjects (consumer, source, subject, last_sequence, pruned_through, pruned_before) VALUES ('test', 'orders', 'order-completed', 3, NULL, NULL);
INSERT INTO saga_chaos.inbox_subjects (consumer, source, subject, last_sequence, pruned_through, pruned_before) VALUES ('test', 'orders', 'order-resolved', 3, NULL, NULL);
INSERT INTO saga_chaos.inbox_subjects (consumer, source, subject, last_sequence, pruned_through, pruned_before) VALUES ('test', 'orders', 'order-parked', 2, NULL, NULL);
INSERT INTO saga_chaos.inbox_subjects (consumer, source, subject, last_sequence, pruned_through, pruned_before) VALUES ('test', 'test', 'applied', 2, NULL, NULL);

INSERT INTO saga_chaos.inbox_waiting (consumer, source, id, sequence, subject, body, received_at, due_at, attempts, error, dead_at, discarded) VALUES ('test', 'test', '551b44338c35a38d45ce268d68e9b835fdf3ea37e2b881b1753992c8bf09faa5', 1, 'retried', '\x7b227370656376657273696f6e223a22312e30222c226964223a2235353162343433333863333561333864343563653236386436386539623833356664663365613337653262383831623137353339393263386266303966616135222c22736f75726365223a2274657374222c2274797065223a22636f756e746564222c227375626a656374223a2272657472696564222c2274696d65223a22323032372d30312d30325431323a33303a33352e3739345a222c2263617573616c636861696e223a22726574726965642d31222c22627564676574686f7073223a33312c2264617461223a7b226e223a317d2c227375626a65637473657175656e6365223a317d', '2027-01-02 12:30:35.866958+00', '2027-01-02 12:30:36.162948+00', 1, 'The handler is busy', NULL, false);
INSERT INTO saga_chaos.inbox_waiting (consumer, source, id, sequence, subject, body, received_at, due_at, attempts, error, dead_at, discarded) VALUES ('test', 'test', 'a434dd475701efd7631f030647b47c8c97319d57be224add1b0c57fc2de460d3', 1, 'unapplied', '\x7b227370656376657273696f6e223a22312e30222c226964223a2261343334646434373537303165666437363331663033303634376234376338633937333139643537626532323461646431623063353766633264653436306433222c22736f75726365223a2274657374222c2274797065223a22636f756e746564222c227375626a656374223a22756e6170706c696564222c2274696d65223a22323032372d30312d30325431323a33303a33352e3739325a222c2263617573616c636861696e223a22756e6170706c6965642d31222c22627564676574686f7073223a33312c2264617461223a7b226e223a317d2c227375626a65637473657175656e6365223a317d', '2027-01-02 12:30:35.864026+00', NULL, 1, 'The handler said no', '2027-01-02 12:30:35.864026+00', false);
INSERT INTO saga_chaos.inbox_waiting (consumer, source, id, sequence, subject, body, received_at, due_at, attempts, error, dead_at, discarded) VALUES ('test', 'test', '650ab69c3cf6c16910a583356563f33d8de3afc4640e73c54caf91bcd7ae7492', 2, 'retried', '\x7b227370656376657273696f6e223a22312e30222c226964223a2236353061623639633363663663313639313061353833333536353633663333643864653361666334363430653733633534636166393162636437616537343932222c22736f75726365223a2274657374222c2274797065223a22636f756e746564222c227375626a656374223a2272657472696564222c2274696d65223a22323032372d30312d30325431323a33303a33352e3739355a222c2263617573616c636861696e223a22726574726965642d32222c22627564676574686f7073223a33312c2264617461223a7b226e223a327d2c227375626a65637473657175656e6365223a327d', '2027-01-02 12:30:35.882693+00', NULL, 0, NULL, NULL, false);
INSERT INTO saga_chaos.inbox_waiting (consumer, source, id, sequence, subject, body, received_at, due_at, attempts, error, dead_at, discarded) VALUES ('test', 'test', 'b896a97d4c486345ce7e96ecfdef0b1e8d72d557cc18f0d228ee3b4a77e2ad40', 2, 'unapplied', '\x7b227370656376657273696f6e223a22312e30222c226964223a2262383936613937643463343836333435636537653936656366646566306231653864373264353537636331386630643232386565336234613737653261643430222c22736f75726365223a2274657374222c2274797065223a22636f756e746564222c227375626a656374223a22756e6170706c696564222c2274696d65223a22323032372d30312d30325431323a33303a33352e3739335a222c2263617573616c636861696e223a22756e6170706c6965642d32222c22627564676574686f7073223a33312c2264617461223a7b226e223a327d2c227375626a65637473657175656e6365223a327d', '2027-01-02 12:30:35.897705+00', NULL, 0, NULL, NULL, false);

INSERT INTO saga_chaos.kysely_migration (name, "timestamp") VALUES ('001-sagas', '2027-01-02T12:30:25.094Z');
INSERT INTO saga_chaos.kysely_migration (name, "timestamp") VALUES ('002-outbox', '2027-01-02T12:30:25.103Z');
INSERT INTO saga_chaos.kysely_migration (name, "timestamp") VALUES ('003-relay', '2027-01-02T12:30:25.105Z');
INSERT INTO saga_chaos.kysely_migration (name, "timestamp") VALUES ('004-inbox', '2027-01-02T12:30:25.110Z');

INSERT INTO saga_chaos.migrations (name, "timestamp") VALUES ('005-inbox', '2027-01-02T12:30:25.123Z');
INSERT INTO saga_chaos.migrations (name, "timestamp") VALUES ('005-relay', '2027-01-02T12:30:25.126Z');
INSERT INTO saga_chaos.migrations (name, "timestamp") VALUES ('006-saga-paths', '2027-01-02T12:30:25.127Z');

INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (1, 'a6afb8abce608ce1da07015c674e0f6f49b0d19ea4a6da7725a2509b12c40292', 1, 1, '{"specversion":"1.0","id":"a6afb8abce608ce1da07015c674e0f6f49b0d19ea4a6da7725a2509b12c40292","source":"orders","type":"reserve.done","subject":"order-completed","time":"2027-01-02T12:30:27.780Z","causalchain":"ca797367cca4503acc0c7d3c80cef0ff33ce11c4b2c7a1dfe4796308ae5e67bb","budgethops":31,"data":{"step":"reserve","status":"done"}}', '774', '2027-01-02 12:30:27.776243+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (2, '080a488007f6e74dfb0a9552b9e2a288693ca83fe4f8d148a4ce152950403051', 1, 2, '{"specversion":"1.0","id":"080a488007f6e74dfb0a9552b9e2a288693ca83fe4f8d148a4ce152950403051","source":"orders","type":"pay.done","subject":"order-completed","time":"2027-01-02T12:30:27.940Z","causalchain":"fbc333aec14612e9908ff3649180022dfbcab383d639de680180373642d5236d","budgethops":31,"data":{"step":"pay","status":"done"}}', '777', '2027-01-02 12:30:27.938303+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (3, '76547fa05e6a7e5e357dc62e372a3987bd0708e67b146d1c9a41080fff57c4d8', 1, 3, '{"specversion":"1.0","id":"76547fa05e6a7e5e357dc62e372a3987bd0708e67b146d1c9a41080fff57c4d8","source":"orders","type":"ship.done","subject":"order-completed","time":"2027-01-02T12:30:28.116Z","causalchain":"9f6e6334276cea7eb8c3814d824a0d86cd85436df518b1c5583f7280ef79ab01","budgethops":31,"data":{"step":"ship","status":"done"}}', '780', '2027-01-02 12:30:28.114583+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (4, 'a67546baf3ec2463463bba4d063ede30c74eb26ecb9acb0bf167fdfab7ff7dd0', 4, 1, '{"specversion":"1.0","id":"a67546baf3ec2463463bba4d063ede30c74eb26ecb9acb0bf167fdfab7ff7dd0","source":"orders","type":"reserve.done","subject":"order-resolved","time":"2027-01-02T12:30:28.353Z","causalchain":"5d568650e99e5f0dc5aab534abb972fa90077719b0e3c2cc12d84e8ee7a48f7a","budgethops":31,"data":{"step":"reserve","status":"done"}}', '784', '2027-01-02 12:30:28.347395+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (5, 'c5bf860530c21795d731966f1cb7bbab9df82b24e18aa76fdeb23d93b8a430cc', 4, 2, '{"specversion":"1.0","id":"c5bf860530c21795d731966f1cb7bbab9df82b24e18aa76fdeb23d93b8a430cc","source":"orders","type":"pay.undone","subject":"order-resolved","time":"2027-01-02T12:30:28.581Z","causalchain":"53c87b92863ea2dece4c4fde276aad507b70a38464b305e3a3d916edf0d15223","budgethops":31,"data":{"step":"pay","status":"undone"}}', '788', '2027-01-02 12:30:28.575102+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (6, '5c3009216893515ab15f061fb6e4d06deaf722c5efc174fe4bc27bbfb8b420c8', 4, 3, '{"specversion":"1.0","id":"5c3009216893515ab15f061fb6e4d06deaf722c5efc174fe4bc27bbfb8b420c8","source":"orders","type":"reserve.undone","subject":"order-resolved","time":"2027-01-02T12:30:29.722Z","causalchain":"5cfba6b93f3677166c0f302f5e1bc48cbee91b0a455cf405f6b38c63b1cf5fa7","budgethops":31,"data":{"step":"reserve","status":"undone"}}', '792', '2027-01-02 12:30:29.721233+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (7, '3935b27d46bbb56f09e6c0fe2c37d5b138271000ae411dcdbed121ca2727f049', 7, 1, '{"specversion":"1.0","id":"3935b27d46bbb56f09e6c0fe2c37d5b138271000ae411dcdbed121ca2727f049","source":"orders","type":"reserve.done","subject":"order-parked","time":"2027-01-02T12:30:29.886Z","causalchain":"b59654fa28e2afb916251d3ccd29fd2c345ac76da364c69e0b756163c88058af","budgethops":31,"data":{"step":"reserve","status":"done"}}', '796', '2027-01-02 12:30:29.885112+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (8, '1e6842cf4a2186ff8a4b4365cf5a4c0b5903004e95052b6ca5f3ef74fc0aa870', 7, 2, '{"specversion":"1.0","id":"1e6842cf4a2186ff8a4b4365cf5a4c0b5903004e95052b6ca5f3ef74fc0aa870","source":"orders","type":"pay.undone","subject":"order-parked","time":"2027-01-02T12:30:30.109Z","causalchain":"297441bbf80906662685895b163cf2ae5ed1a590ffd27fbab2e628bacc82556d","budgethops":31,"data":{"step":"pay","status":"undone"}}', '800', '2027-01-02 12:30:30.107165+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (9, '4f02cea67c0643b155b508b69b055be73edb9e96326eb404aa2337a72a9a1c95', 9, 1, '{"specversion":"1.0","id":"4f02cea67c0643b155b508b69b055be73edb9e96326eb404aa2337a72a9a1c95","source":"test","type":"counted","subject":"applied","time":"2027-01-02T12:30:35.788Z","causalchain":"applied-1","budgethops":31,"data":{"n":1}}', '816', '2027-01-02 12:30:35.78806+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (10, 'ca84ce715214f22dd3703caae7dedc2318df7402ec2a702f13e2aee34b7de8a6', 9, 2, '{"specversion":"1.0","id":"ca84ce715214f22dd3703caae7dedc2318df7402ec2a702f13e2aee34b7de8a6","source":"test","type":"counted","subject":"applied","time":"2027-01-02T12:30:35.791Z","causalchain":"applied-2","budgethops":31,"data":{"n":2}}', '817', '2027-01-02 12:30:35.790801+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (11, 'a434dd475701efd7631f030647b47c8c97319d57be224add1b0c57fc2de460d3', 11, 1, '{"specversion":"1.0","id":"a434dd475701efd7631f030647b47c8c97319d57be224add1b0c57fc2de460d3","source":"test","type":"counted","subject":"unapplied","time":"2027-01-02T12:30:35.792Z","causalchain":"unapplied-1","budgethops":31,"data":{"n":1}}', '818', '2027-01-02 12:30:35.792381+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (12, 'b896a97d4c486345ce7e96ecfdef0b1e8d72d557cc18f0d228ee3b4a77e2ad40', 11, 2, '{"specversion":"1.0","id":"b896a97d4c486345ce7e96ecfdef0b1e8d72d557cc18f0d228ee3b4a77e2ad40","source":"test","type":"counted","subject":"unapplied","time":"2027-01-02T12:30:35.793Z","causalchain":"unapplied-2","budgethops":31,"data":{"n":2}}', '819', '2027-01-02 12:30:35.793497+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (13, '551b44338c35a38d45ce268d68e9b835fdf3ea37e2b881b1753992c8bf09faa5', 13, 1, '{"specversion":"1.0","id":"551b44338c35a38d45ce268d68e9b835fdf3ea37e2b881b1753992c8bf09faa5","source":"test","type":"counted","subject":"retried","time":"2027-01-02T12:30:35.794Z","causalchain":"retried-1","budgethops":31,"data":{"n":1}}', '820', '2027-01-02 12:30:35.794538+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (14, '650ab69c3cf6c16910a583356563f33d8de3afc4640e73c54caf91bcd7ae7492', 13, 2, '{"specversion":"1.0","id":"650ab69c3cf6c16910a583356563f33d8de3afc4640e73c54caf91bcd7ae7492","source":"test","type":"counted","subject":"retried","time":"2027-01-02T12:30:35.795Z","causalchain":"retried-2","budgethops":31,"data":{"n":2}}', '821', '2027-01-02 12:30:35.795468+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (15, 'b93c39f5caaec4eb6146490834edd57a37a368431136ae0336483047f43fd276', 15, 1, '{"specversion":"1.0","id":"b93c39f5caaec4eb6146490834edd57a37a368431136ae0336483047f43fd276","source":"test","type":"counted","subject":"unsent","time":"2027-01-02T12:30:35.796Z","causalchain":"unsent-1","budgethops":31,"data":{"n":1}}', '822', '2027-01-02 12:30:35.796283+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (16, '5b09ebccee3975887784de2df3366098ef903ff39a85dcc925a43db51a897d0c', 15, 2, '{"specversion":"1.0","id":"5b09ebccee3975887784de2df3366098ef903ff39a85dcc925a43db51a897d0c","source":"test","type":"counted","subject":"unsent","time":"2027-01-02T12:30:35.797Z","causalchain":"unsent-2","budgethops":31,"data":{"n":2}}', '823', '2027-01-02 12:30:35.797017+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (17, '48dedee28bda212d45cda01a4db83a45a47a98fe51f952c8c2d8ba1e4e8ce9a1', 17, 1, '{"specversion":"1.0","id":"48dedee28bda212d45cda01a4db83a45a47a98fe51f952c8c2d8ba1e4e8ce9a1","source":"test","type":"counted","subject":"failing","time":"2027-01-02T12:30:35.798Z","causalchain":"failing-1","budgethops":31,"data":{"n":1}}', '824', '2027-01-02 12:30:35.798331+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (18, '9067fa71495631b3a980b44ef63bfaeaf76eaf7debb02d204fdb17041cbf29dd', 17, 2, '{"specversion":"1.0","id":"9067fa71495631b3a980b44ef63bfaeaf76eaf7debb02d204fdb17041cbf29dd","source":"test","type":"counted","subject":"failing","time":"2027-01-02T12:30:35.799Z","causalchain":"failing-2","budgethops":31,"data":{"n":2}}', '825', '2027-01-02 12:30:35.799336+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (19, '13370d2a7e363b3770f97c6823fa72e777182b8f9f86c523f387bca07c5e6b30', 9, 3, '{"specversion":"1.0","id":"13370d2a7e363b3770f97c6823fa72e777182b8f9f86c523f387bca07c5e6b30","source":"test","type":"counted","subject":"applied","time":"2027-01-02T12:30:36.011Z","causalchain":"applied-3","budgethops":31,"data":{"n":3}}', '860', '2027-01-02 12:30:36.010662+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (20, 'ec42b276c86f315e3fe3b1b4782c24011795f25f191c6ab2dec500b9f14911e3', 20, 1, '{"specversion":"1.0","id":"ec42b276c86f315e3fe3b1b4782c24011795f25f191c6ab2dec500b9f14911e3","source":"orders","type":"reserve.done","subject":"order-mid-step","time":"2027-01-02T12:30:36.168Z","causalchain":"bef94f351f6245300e67fac840dd79abf136e9c32f5851d55b2f57dc1d1c0fdc","budgethops":31,"data":{"step":"reserve","status":"done"}}', '865', '2027-01-02 12:30:36.165151+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (23, 'd44969b108574851bc834c4ffbc5f58c49ccae141a707464ede5b0f5ad5eeaa0', 20, 2, '{"specversion":"1.0","id":"d44969b108574851bc834c4ffbc5f58c49ccae141a707464ede5b0f5ad5eeaa0","source":"orders","type":"pay.done","subject":"order-mid-step","time":"2027-01-02T12:30:36.306Z","causalchain":"d91544b1be669d40aa4d508b17753bc926e7a8d95942db621405d4b98f3d24ab","budgethops":31,"data":{"step":"pay","status":"done"}}', '872', '2027-01-02 12:30:36.304969+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (24, '5d3eba487982e11e33bbbdcd23d77cf25cb1009f415fe0bfd24c39ce8a2f5fe5', 21, 3, '{"specversion":"1.0","id":"5d3eba487982e11e33bbbdcd23d77cf25cb1009f415fe0bfd24c39ce8a2f5fe5","source":"orders","type":"ship.undone","subject":"order-mid-compensation","time":"2027-01-02T12:30:36.496Z","causalchain":"1d8fe6028f5be10c30f485c67473cad62d27e15f6caae40b14b3338f99827acd","budgethops":31,"data":{"step":"ship","status":"undone"}}', '877', '2027-01-02 12:30:36.49495+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (21, '05a70f72963097854e82ed4cfea14408e51a15a06b9340403e0ffd45c8c12437', 21, 1, '{"specversion":"1.0","id":"05a70f72963097854e82ed4cfea14408e51a15a06b9340403e0ffd45c8c12437","source":"orders","type":"reserve.done","subject":"order-mid-compensation","time":"2027-01-02T12:30:36.174Z","causalchain":"1e18b06ed8f9fc9ca4a3705bb25d47014aa759d3c1a9a6220dffde78eb3df7ae","budgethops":31,"data":{"step":"reserve","status":"done"}}', '866', '2027-01-02 12:30:36.167901+00');
INSERT INTO saga_chaos.outbox ("position", id, stream, sequence, event, added_by, added_at) OVERRIDING SYSTEM VALUE VALUES (22, 'a85156ef534208881c46352b3ca688dbf5f4debdab9e478256173386b64c6a02', 21, 2, '{"specversion":"1.0","id":"a85156ef534208881c46352b3ca688dbf5f4debdab9e478256173386b64c6a02","source":"orders","type":"pay.done","subject":"order-mid-compensation","time":"2027-01-02T12:30:36.306Z","causalchain":"e7b9148e033609b6c76ab611113109d4c50730ab3eb4ed68a38ceeea61a2d7ff","budgethops":31,"data":{"step":"pay","status":"done"}}', '871', '2027-01-02 12:30:36.304107+00');

INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (15, 2, 16, NULL, NULL, 0, NULL, NULL, false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (17, 2, 18, NULL, NULL, 0, NULL, NULL, false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (15, 1, 15, NULL, NULL, 1, 'The receiver said no', '2027-01-02 12:30:35.826764+00', false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (17, 1, 17, '2027-01-02 12:30:36.190764+00', NULL, 1, 'The receiver is down', NULL, false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (9, 3, 19, '2027-01-02 12:30:36.010662+00', NULL, 0, NULL, NULL, false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (20, 1, 20, '2027-01-02 12:30:36.165151+00', NULL, 0, NULL, NULL, false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (21, 1, 21, '2027-01-02 12:30:36.167901+00', NULL, 0, NULL, NULL, false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (21, 2, 22, '2027-01-02 12:30:36.304107+00', NULL, 0, NULL, NULL, false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (20, 2, 23, '2027-01-02 12:30:36.304969+00', NULL, 0, NULL, NULL, false);
INSERT INTO saga_chaos.outbox_queue (stream, sequence, "position", due_at, lease, attempts, error, dead_at, discarded) VALUES (21, 3, 24, '2027-01-02 12:30:36.49495+00', NULL, 0, NULL, NULL, false);

INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (1, 'orders', 'order-completed', 3);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (4, 'orders', 'order-resolved', 3);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (7, 'orders', 'order-parked', 2);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (11, 'test', 'unapplied', 2);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (13, 'test', 'retried', 2);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (15, 'test', 'unsent', 2);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (17, 'test', 'failing', 2);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (9, 'test', 'applied', 3);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (20, 'orders', 'order-mid-step', 2);
INSERT INTO saga_chaos.outbox_subjects (stream, source, subject, last_sequence) OVERRIDING SYSTEM VALUE VALUES (21, 'orders', 'order-mid-compensation', 3);

INSERT INTO saga_chaos.sagas (id, name, input_hash, namespace, workflow_id, task_queue, direction, status, compensations, forward_steps, left_steps, updated_at, kept_steps, restored) VALUES ('6f8eeeb50c67350a7492a4dd3075574deedcdbe0c79dddf97081da999ea5337c', 'order', '180056c0529a7cb2db1c0a5a4e125a30d76212dbe43bc5471ae1b438f75630d7', 'default', 'order-completed', 'test', 'forward', 'closed', '{"pay": "{\"step\":\"pay\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"pay\",\"service\":\"payment\",\"path\":\"/refunds\",\"body\":{\"orderId\":\"order-completed\",\"reference\":\"be978ecb9f426d0fd0af22bd81121cbadd9cef5b105ab2e54f52e2169091d6b7\"}},\"context\":{\"key\":\"0545c2ace9e844eb93b6bd50434d4791a48525ef0dbb43f43eb6b2bcdae309c1\",\"stepKey\":\"be978ecb9f426d0fd0af22bd81121cbadd9cef5b105ab2e54f52e2169091d6b7\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"pay.undo\",\"run\":\"pay\",\"stage\":1,\"order\":1798893027833}", "ship": "{\"step\":\"ship\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"ship\",\"service\":\"carrier\",\"path\":\"/cancellations\",\"body\":{\"orderId\":\"order-completed\",\"reference\":\"d3ea78cebc730af9b05d802e008b72593d19493878d28f36ce0e7d75bea4b3b9\"}},\"context\":{\"key\":\"8332addb0977177601ba49919b93c83c9403da061f4a4ae4fd44eb182d15108c\",\"stepKey\":\"d3ea78cebc730af9b05d802e008b72593d19493878d28f36ce0e7d75bea4b3b9\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"ship.undo\",\"run\":\"ship\",\"stage\":2,\"order\":1798893027991}", "reserve": "{\"step\":\"reserve\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"reserve\",\"service\":\"inventory\",\"path\":\"/releases\",\"body\":{\"orderId\":\"order-completed\",\"reference\":\"49f938bb9a5fdbfa6c09a838258538fac30b70c8823ec9df56bbb8ea82eecebe\"}},\"context\":{\"key\":\"95e44c691f108b456f053adcde88fa4c1f4dff51687da7729c1d2961ef19c0d6\",\"stepKey\":\"49f938bb9a5fdbfa6c09a838258538fac30b70c8823ec9df56bbb8ea82eecebe\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"reserve.undo\",\"run\":\"reserve\",\"stage\":0,\"order\":1798893027471}"}', '{}', '[]', '2027-01-02 12:30:28.165887+00', '{reserve,pay,ship}', false);
INSERT INTO saga_chaos.sagas (id, name, input_hash, namespace, workflow_id, task_queue, direction, status, compensations, forward_steps, left_steps, updated_at, kept_steps, restored) VALUES ('02543269746fdaa9bde070d0d074bed76cc8a067a1b10d32942cb5d561cb6ca7', 'order', '773870f48a17f0af282e11632fa621adeba7a0f3337ab07f19dd290c5c391efc', 'default', 'order-resolved', 'test', 'back', 'closed', '{"pay": "{\"step\":\"pay\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"pay\",\"service\":\"payment\",\"path\":\"/refunds\",\"body\":{\"orderId\":\"order-resolved\",\"reference\":\"10f4fdcf1f7ed5d886202053a2d91fe68b1930114d6a237828207f3ef347222e\"}},\"context\":{\"key\":\"53c87b92863ea2dece4c4fde276aad507b70a38464b305e3a3d916edf0d15223\",\"stepKey\":\"10f4fdcf1f7ed5d886202053a2d91fe68b1930114d6a237828207f3ef347222e\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"pay.undo\",\"run\":\"pay\",\"stage\":1,\"order\":1798893028394}", "reserve": "{\"step\":\"reserve\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"reserve\",\"service\":\"inventory\",\"path\":\"/releases\",\"body\":{\"orderId\":\"order-resolved\",\"reference\":\"e634f31e1821f1d731ac521fd0446fa2a05c106b7090bb0434a580f788c4c7c8\"}},\"context\":{\"key\":\"5cfba6b93f3677166c0f302f5e1bc48cbee91b0a455cf405f6b38c63b1cf5fa7\",\"stepKey\":\"e634f31e1821f1d731ac521fd0446fa2a05c106b7090bb0434a580f788c4c7c8\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"reserve.undo\",\"run\":\"reserve\",\"stage\":0,\"order\":1798893028228}"}', '{}', '[]', '2027-01-02 12:30:29.74439+00', NULL, false);
INSERT INTO saga_chaos.sagas (id, name, input_hash, namespace, workflow_id, task_queue, direction, status, compensations, forward_steps, left_steps, updated_at, kept_steps, restored) VALUES ('0dc978ec110b6fe622c1724b50543a9500d648fdb0c3635dbb6f97807391774b', 'order', '74432008569fbf5628334bbf72856e8162564dee09576a8adee5f00fbc729446', 'default', 'order-mid-step', 'test', NULL, 'open', '{"pay": "{\"step\":\"pay\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"pay\",\"service\":\"payment\",\"path\":\"/refunds\",\"body\":{\"orderId\":\"order-mid-step\",\"reference\":\"c9858e8ea4eff3d99909b38199ff11516133b1fc27c041d9de60f375adba9e14\"}},\"context\":{\"key\":\"2bb45e17d7828479fd47088d4f54978afdeed9ae131d77303ae59fcd79be8515\",\"stepKey\":\"c9858e8ea4eff3d99909b38199ff11516133b1fc27c041d9de60f375adba9e14\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"pay.undo\",\"run\":\"pay\",\"stage\":1,\"order\":1798893036218}", "ship": "{\"step\":\"ship\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"ship\",\"service\":\"carrier\",\"path\":\"/cancellations\",\"body\":{\"orderId\":\"order-mid-step\",\"reference\":\"eadf254c16485c95e2b4a1592a857f6983756f342c7299cfe6854441cd00fbf5\"}},\"context\":{\"key\":\"6d2fb6b9d9cd92bb2f71b75bd64ed0d0daf41a04db5fe283c5020310eae31f77\",\"stepKey\":\"eadf254c16485c95e2b4a1592a857f6983756f342c7299cfe6854441cd00fbf5\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"ship.undo\",\"run\":\"ship\",\"stage\":2,\"order\":1798893036347}", "reserve": "{\"step\":\"reserve\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"reserve\",\"service\":\"inventory\",\"path\":\"/releases\",\"body\":{\"orderId\":\"order-mid-step\",\"reference\":\"f98bc4d1a1225066b4ff9643e76eebf4bf140358a8aaa4380ec973eb6d250b6f\"}},\"context\":{\"key\":\"12cc9e2f894038c70e742abed2bbff09265f572e08eef6fb9843b6cfce49645f\",\"stepKey\":\"f98bc4d1a1225066b4ff9643e76eebf4bf140358a8aaa4380ec973eb6d250b6f\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"reserve.undo\",\"run\":\"reserve\",\"stage\":0,\"order\":1798893036034}"}', '{}', '[]', '2027-01-02 12:30:36.365732+00', NULL, false);
INSERT INTO saga_chaos.sagas (id, name, input_hash, namespace, workflow_id, task_queue, direction, status, compensations, forward_steps, left_steps, updated_at, kept_steps, restored) VALUES ('9b43c1a08003ce51d7a0c331b51aeb515188c25bc08fd524566497f450ca109e', 'order', '6ef7062b8761505ac8257bc8b063ecb881e57b7e1b3ebe412dccd53b15c52672', 'default', 'order-parked', 'test', 'back', 'needs-attention', '{"pay": "{\"step\":\"pay\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"pay\",\"service\":\"payment\",\"path\":\"/refunds\",\"body\":{\"orderId\":\"order-parked\",\"reference\":\"f0a57e4c6666f7323e372ecd44dcb4642e17e76370599e87e1921c26077853c1\"}},\"context\":{\"key\":\"297441bbf80906662685895b163cf2ae5ed1a590ffd27fbab2e628bacc82556d\",\"stepKey\":\"f0a57e4c6666f7323e372ecd44dcb4642e17e76370599e87e1921c26077853c1\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"pay.undo\",\"run\":\"pay\",\"stage\":1,\"order\":1798893029944}", "reserve": "{\"step\":\"reserve\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"reserve\",\"service\":\"inventory\",\"path\":\"/releases\",\"body\":{\"orderId\":\"order-parked\",\"reference\":\"dadc89214d431f729545b579dc340ab7db79cbe41b722034c428fbe1721f357b\"}},\"context\":{\"key\":\"fdeaa76dafe37844346ff5dfb7ded84283e5b983f78b6e7f02552a62144d751b\",\"stepKey\":\"dadc89214d431f729545b579dc340ab7db79cbe41b722034c428fbe1721f357b\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"reserve.undo\",\"run\":\"reserve\",\"stage\":0,\"order\":1798893029796}"}', '{}', '[{"step":"reserve","message":"It is locked"}]', '2027-01-02 12:30:30.162059+00', NULL, false);
INSERT INTO saga_chaos.sagas (id, name, input_hash, namespace, workflow_id, task_queue, direction, status, compensations, forward_steps, left_steps, updated_at, kept_steps, restored) VALUES ('2d72c1f3b774a3fa4050d82b8f19bafd4f9df8d948055079bbcdacc85585d3d7', 'order', 'f05ba9852dae36fcabf10961cf1affaf6c05a768953c0ae5144818e217b440c7', 'default', 'order-mid-compensation', 'test', 'back', 'open', '{"pay": "{\"step\":\"pay\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"pay\",\"service\":\"payment\",\"path\":\"/refunds\",\"body\":{\"orderId\":\"order-mid-compensation\",\"reference\":\"5376d1752a894d0ab6fada6e242ca62442311db3677d5c58b4b8a26783275cce\"}},\"context\":{\"key\":\"016413fb1e6f030d2e595c46db4086867d92451cffa54353c8f488a95f0856d6\",\"stepKey\":\"5376d1752a894d0ab6fada6e242ca62442311db3677d5c58b4b8a26783275cce\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"pay.undo\",\"run\":\"pay\",\"stage\":1,\"order\":1798893036220}", "ship": "{\"step\":\"ship\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"ship\",\"service\":\"carrier\",\"path\":\"/cancellations\",\"body\":{\"orderId\":\"order-mid-compensation\",\"reference\":\"01b98e92ebf83934f075c911619a4fafd6920d71d82232f0a9cb7a4eef1becb3\"}},\"context\":{\"key\":\"1d8fe6028f5be10c30f485c67473cad62d27e15f6caae40b14b3338f99827acd\",\"stepKey\":\"01b98e92ebf83934f075c911619a4fafd6920d71d82232f0a9cb7a4eef1becb3\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"ship.undo\",\"run\":\"ship\",\"stage\":2,\"order\":1798893036347}", "reserve": "{\"step\":\"reserve\",\"input\":{\"agentCall\":\"tool\",\"agent\":\"reserve\",\"service\":\"inventory\",\"path\":\"/releases\",\"body\":{\"orderId\":\"order-mid-compensation\",\"reference\":\"0a216ac426fc72ddb34c135284723844658663e9014e642e075216759876b4c4\"}},\"context\":{\"key\":\"31089bc8cadd4f110b70aad2689ae5d4636286a0cac8a1fd39e7ad129216aa1e\",\"stepKey\":\"0a216ac426fc72ddb34c135284723844658663e9014e642e075216759876b4c4\"},\"timeout\":11000,\"retryDelay\":\"1s\",\"activity\":\"reserve.undo\",\"run\":\"reserve\",\"stage\":0,\"order\":1798893036024}"}', '{}', '[]', '2027-01-02 12:30:36.476551+00', NULL, false);

INSERT INTO saga_chaos_kinesis.kysely_migration (name, "timestamp") VALUES ('001-shards', '2027-01-02T12:30:35.671Z');

INSERT INTO saga_chaos_kinesis.shards (consumer, stream, shard, first_sequence, parents, added_at, checkpoint, iterator, finished, lease, due_at) VALUES ('test', 'events', 'shardId-000000000000', '49681723790401962504370419693150980910970216772500717570', '{}', '2027-01-02 12:30:35.681138+00', NULL, 'AAAAAAAAAAEUMnsQtTwdSxmwE5lDWDim2uwAT0yZ3eSKJ6DfNEnPNV9H14c5LKqgs6omjGH7yvWUP1mpLkzyeWh4lt/M7J1Tn8CP0HB0e2sy7uLrZfhdfUWhPWDJu05ihK/pVDo9XCqEUgwdvtsBYOw6NX36fknNoGEBXmAihJLwOTXL1eNp+89actXWMk2PmR1owiwFt50=', false, 2, '2027-01-02 12:30:35.821579+00');
INSERT INTO saga_chaos_kinesis.shards (consumer, stream, shard, first_sequence, parents, added_at, checkpoint, iterator, finished, lease, due_at) VALUES ('test', 'events', 'shardId-000000000001', '49681723790424263249568950316292516629242865134006698002', '{}', '2027-01-02 12:30:35.681138+00', '49681723790424263249568950316293725555062479900620357650', 'AAAAAAAAAAHd7gVkZwm584n1uyggGc07I2ZcRRpkNxZiwKfGFUI1pWy/Z1EjXHfD9haCm4k1G3MTocWQR7Fs56Z9XSm//5MieRfQXHa1wsME8U0jcanEMImlAi88ClNxEbKKxQjW7kJdutdVGN0CnegSdgA+iWZVG+Ct5AvAU3BFt5OvJVmvW4Rn/MBNnnDnSmi770Le834=', false, 2, '2027-01-02 12:30:35.835337+00');

SELECT pg_catalog.setval('saga_chaos.outbox_leases', 9, true);

SELECT pg_catalog.setval('saga_chaos.outbox_position_seq', 24, true);

SELECT pg_catalog.setval('saga_chaos.outbox_subjects_stream_seq', 24, true);

ALTER TABLE ONLY saga_chaos.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (consumer, source, id);

ALTER TABLE ONLY saga_chaos.inbox_subjects
    ADD CONSTRAINT inbox_subjects_pkey PRIMARY KEY (consumer, source, subject);

ALTER TABLE ONLY saga_chaos.inbox_waiting
    ADD CONSTRAINT inbox_waiting_pkey PRIMARY KEY (consumer, source, id, sequence);

ALTER TABLE ONLY saga_chaos.kysely_migration
    ADD CONSTRAINT kysely_migration_pkey PRIMARY KEY (name);

ALTER TABLE ONLY saga_chaos.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY saga_chaos.outbox
    ADD CONSTRAINT outbox_id_key UNIQUE (id);

ALTER TABLE ONLY saga_chaos.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY ("position");

ALTER TABLE ONLY saga_chaos.outbox_queue
    ADD CONSTRAINT outbox_queue_pkey PRIMARY KEY (stream, sequence);

ALTER TABLE ONLY saga_chaos.outbox_subjects
    ADD CONSTRAINT outbox_subjects_pkey PRIMARY KEY (stream);

ALTER TABLE ONLY saga_chaos.outbox_subjects
    ADD CONSTRAINT outbox_subjects_source_subject_key UNIQUE (source, subject);

ALTER TABLE ONLY saga_chaos.sagas
    ADD CONSTRAINT sagas_pkey PRIMARY KEY (id);

ALTER TABLE ONLY saga_chaos_kinesis.kysely_migration
    ADD CONSTRAINT kysely_migration_pkey PRIMARY KEY (name);

ALTER TABLE ONLY saga_chaos_kinesis.shards
    ADD CONSTRAINT shards_pkey PRIMARY KEY (consumer, stream, shard);

CREATE INDEX inbox_by_age ON saga_chaos.inbox USING btree (consumer, ((sequence IS NOT NULL)), applied_at);

CREATE INDEX inbox_waiting_due ON saga_chaos.inbox_waiting USING btree (consumer, due_at) WHERE (due_at IS NOT NULL);

CREATE INDEX inbox_waiting_next ON saga_chaos.inbox_waiting USING btree (consumer, source, subject, sequence);

CREATE INDEX outbox_by_age ON saga_chaos.outbox USING btree (added_at);

CREATE INDEX outbox_queue_due ON saga_chaos.outbox_queue USING btree (due_at) WHERE ((due_at IS NOT NULL) AND (attempts = 0));

CREATE INDEX outbox_queue_retries ON saga_chaos.outbox_queue USING btree (due_at) WHERE ((due_at IS NOT NULL) AND (attempts > 0));

CREATE INDEX sagas_unclosed ON saga_chaos.sagas USING btree (namespace, id) WHERE (status <> 'closed'::text);

CREATE INDEX sagas_workflow ON saga_chaos.sagas USING btree (workflow_id);
