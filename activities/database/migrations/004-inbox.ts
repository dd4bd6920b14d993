export const inbox = `
  create table saga_chaos.inbox (
    consumer text not null,
    source text not null,
    id text not null,
    applied_at timestamptz not null default now(),
    primary key (consumer, source, id)
  );

  create table saga_chaos.inbox_subjects (
    consumer text not null,
    source text not null,
    subject text not null,
    last_sequence integer not null,
    primary key (consumer, source, subject)
  );

  -- Events that were acknowledged and are not applied: early ones, those to be retried, and dead letters.
  create table saga_chaos.inbox_waiting (
    consumer text not null,
    source text not null,
    id text not null,
    -- 0 for an event that has no place in an order.
    sequence integer not null,
    subject text,
    body bytea not null,
    received_at timestamptz not null default now(),
    -- Null for a dead letter, and behind an earlier event.
    due_at timestamptz,
    attempts integer not null default 0,
    error text,
    dead_at timestamptz,
    discarded boolean not null default false,
    primary key (consumer, source, id, sequence)
  );
  create index inbox_waiting_next on saga_chaos.inbox_waiting (consumer, source, subject, sequence);
  create index inbox_waiting_due on saga_chaos.inbox_waiting (consumer, due_at) where due_at is not null;`;
