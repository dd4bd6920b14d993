export const sagas = `
  create table saga_chaos.sagas (
    id text primary key,
    name text not null,
    input_hash text not null,
    namespace text not null,
    workflow_id text not null,
    task_queue text not null,
    direction text check (direction in ('forward', 'back')),
    status text not null default 'open' check (status in ('open', 'needs-attention', 'closed')),
    -- Step name to JSON text: jsonb itself refuses some strings that JSON allows.
    compensations jsonb not null default '{}',
    forward_steps text[] not null default '{}',
    left_steps json not null default '[]',
    updated_at timestamptz not null default now()
  );
  create index sagas_unclosed on saga_chaos.sagas (namespace, id) where status <> 'closed';
  create index sagas_workflow on saga_chaos.sagas (workflow_id);`;
