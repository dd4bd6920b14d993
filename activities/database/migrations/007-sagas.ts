export const sagaStarts = `
  alter table saga_chaos.sagas
    -- What all starts of the saga under one workflow id share. Null in the rows of earlier releases, where it is the id.
    add column base_id text,
    -- A hash of the first run id of the workflow that opened the saga last.
    add column first_run text,
    -- When a workflow above that one had last continued as new, in milliseconds.
    add column parent_continued_at bigint not null default 0,
    -- A later start has opened a saga of its own, so the workflow's latest run says nothing of this one.
    add column replaced boolean not null default false,
    -- Step name to the JSON text of what the step ran. Unlike its compensation, this outlasts the saga.
    add column calls jsonb not null default '{}',
    -- The steps with no compensation that some run began, each with whether it is known to have succeeded.
    add column lasting_steps jsonb not null default '{}',
    add column dismissed_steps text[] not null default '{}';

  -- These two hold only rows that earlier releases wrote, until the reconciler has erased their data.
  create index sagas_unerased on saga_chaos.sagas (namespace, updated_at)
    where status = 'closed' and (compensations <> '{}' or left_steps::text like '%"message":%');
  create index sagas_plain_hash on saga_chaos.sagas (namespace, updated_at)
    where status = 'closed' and base_id is null and input_hash <> '';

  -- A trigger, so that the inputs go in the same change that closes a saga, whichever statement that is.
  create function saga_chaos.erase_inputs() returns trigger language plpgsql as $$
  begin
    new.compensations := '{}';
    return new;
  end $$;
  create trigger erase_inputs before insert or update on saga_chaos.sagas for each row
    when (new.status = 'closed' and new.base_id is not null) execute function saga_chaos.erase_inputs();

  -- A worker of an earlier release would take a reset or a retry of a newer saga for a first run, and repeat its steps
  -- under other keys. When it is denied a row, it fails the workflow with SagaIdReused instead.
  create function saga_chaos.deny_older_keys() returns trigger language plpgsql as $$
  begin
    if exists (select from saga_chaos.sagas where workflow_id = new.workflow_id and base_id = new.id)
      and not exists (select from saga_chaos.sagas where id = new.id) then
      return null;
    end if;
    return new;
  end $$;
  create trigger deny_older_keys before insert on saga_chaos.sagas for each row
    when (new.base_id is null) execute function saga_chaos.deny_older_keys();`;
