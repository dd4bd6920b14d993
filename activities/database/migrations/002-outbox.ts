export const outbox = `
  -- Only producers write here. The row's lock makes a subject's numbers follow the order of commits.
  create table saga_chaos.outbox_subjects (
    stream bigint generated always as identity primary key,
    source text not null,
    subject text not null,
    last_sequence integer not null default 0,
    unique (source, subject)
  );

  create table saga_chaos.outbox (
    position bigint generated always as identity primary key,
    id text not null unique,
    stream bigint not null,
    sequence integer not null,
    -- Not jsonb, which refuses some strings that JSON allows.
    event json not null,
    bytes integer not null generated always as (octet_length(event::text)) stored,
    added_by xid8 not null default pg_current_xact_id(),
    added_at timestamptz not null default now()
  );
  create index outbox_by_age on saga_chaos.outbox (added_at);

  -- A row for each event that is yet to be delivered. Narrow, since the relay rewrites it.
  create table saga_chaos.outbox_queue (
    stream bigint not null,
    sequence integer not null,
    position bigint not null,
    -- When a relay is to look at it next. Null for a dead letter, and behind an earlier event.
    due_at timestamptz default now(),
    lease bigint,
    attempts integer not null default 0,
    error text,
    dead_at timestamptz,
    discarded boolean not null default false,
    primary key (stream, sequence)
  );
  create index outbox_queue_due on saga_chaos.outbox_queue (due_at) where due_at is not null;

  create function saga_chaos.add_event(event_id text, event_source text, event_subject text, body json)
  returns text language plpgsql as $$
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
  end $$;`;
