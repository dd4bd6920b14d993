import { PUTTING_BACK } from '../../core/put-back.js';

export const CHANNEL = 'saga_chaos_changes';

/**
 * Has Postgres announce each changed row. It delivers a notification only if its transaction commits, in the order of
 * the commits, and with the sender's session. A logical slot would name no session, nor the rows that TRUNCATE removes.
 *
 * A notification is `<transaction> <nonce> <last> <base64>`, where `last` ends a message of several parts. Postgres
 * merges equal ones, hence the nonce; a sequence would change the session's `lastval()`.
 */
export const INSTALL_TRIGGERS = `
create schema saga_chaos_harness;

create function saga_chaos_harness.send(message json) returns void language plpgsql as $$
declare
  bytes bytea := convert_to(message::text, 'UTF8');
begin
  for at in 1 .. length(bytes) by 5700 loop
    perform pg_notify('${CHANNEL}', concat_ws(' ',
      pg_current_xact_id(), gen_random_uuid(), at + 5700 > length(bytes), encode(substr(bytes, at, 5700), 'base64')));
  end loop;
end $$;

create function saga_chaos_harness.send_row(rel oid, old_row json, new_row json) returns void language plpgsql as $$
begin
  perform saga_chaos_harness.send(json_build_array(
    coalesce(pg_partition_root(rel), rel::regclass)::text,
    array(select attname from pg_index join pg_attribute on attrelid = rel and attnum = any(indkey)
          where indrelid = rel and indisprimary),
    old_row, new_row));
end $$;

create function saga_chaos_harness.send_all(rel oid, arguments text) returns void language plpgsql as $$
begin
  execute format('select saga_chaos_harness.send_row(%s, %s) from only %s as t', rel, arguments, rel::regclass);
end $$;

create function saga_chaos_harness.on_change() returns trigger
language plpgsql security definer set search_path = pg_catalog as $$
begin
  if current_setting('${PUTTING_BACK}', true) = 'on' then return null;
  elsif tg_op = 'TRUNCATE' then perform saga_chaos_harness.send_all(tg_relid, 'to_json(t.*), null');
  else perform saga_chaos_harness.send_row(tg_relid, to_json(old), to_json(new));
  end if;
  return null;
end $$;

-- Triggers fire in the order of their names, and these come before any that makes further changes.
create function saga_chaos_harness.watch(rel oid) returns boolean
language plpgsql set search_path = pg_catalog as $$
declare
  is_new boolean := not exists (select from pg_trigger where tgrelid = rel and tgname = '!saga_chaos_rows');
begin
  if not exists (select from pg_class where oid = rel and relkind = 'r' and relpersistence <> 't') then
    return false;
  end if;
  if is_new then
    execute format('create trigger "!saga_chaos_rows" after insert or update or delete on %1$s
      for each row execute function saga_chaos_harness.on_change();
      create trigger "!saga_chaos_truncate" before truncate on %1$s
      execute function saga_chaos_harness.on_change()', rel::regclass);
  end if;
  if exists (select from pg_trigger where tgrelid = rel and tgname like '!saga_chaos%' and tgenabled <> 'A') then
    execute format('alter table %s enable always trigger "!saga_chaos_rows",
      enable always trigger "!saga_chaos_truncate"', rel::regclass);
  end if;
  return is_new;
end $$;

select saga_chaos_harness.watch(oid) from pg_class
where relkind = 'r' and relnamespace not in ('pg_catalog'::regnamespace, 'information_schema'::regnamespace);

create function saga_chaos_harness.on_ddl() returns event_trigger
language plpgsql security definer set search_path = pg_catalog as $$
declare
  object record;
begin
  if tg_event = 'sql_drop' then
    perform saga_chaos_harness.send(json_build_array(classid::regclass::text, object_identity, 'drop'))
    from pg_event_trigger_dropped_objects() where original and not is_temporary;
    perform saga_chaos_harness.send(json_build_array('pg_class', object_identity, 'gone'))
    from pg_event_trigger_dropped_objects() where object_type = 'table' and not is_temporary;
    return;
  end if;
  for object in select * from pg_event_trigger_ddl_commands() where schema_name is distinct from 'pg_temp' loop
    if object.command_tag like 'CREATE %' and object.object_type <> 'trigger' then
      perform saga_chaos_harness.send(json_build_array(object.classid::regclass::text, object.object_identity,
        case when object.object_type <> 'schema' and current_query() ~* '\\m(if\\s+not\\s+exists|or\\s+replace)\\M'
        then 'ensure' else 'create' end));
    end if;
    if object.classid = 'pg_class'::regclass then
      -- CREATE TABLE AS has filled it already.
      if saga_chaos_harness.watch(object.objid) and object.command_tag <> 'ALTER TABLE' then
        perform saga_chaos_harness.send_all(object.objid, 'null, to_json(t.*)');
      end if;
    end if;
  end loop;
end $$;

create event trigger saga_chaos_ddl on ddl_command_end execute function saga_chaos_harness.on_ddl();
create event trigger saga_chaos_drop on sql_drop execute function saga_chaos_harness.on_ddl();
alter event trigger saga_chaos_ddl enable always;
`;
