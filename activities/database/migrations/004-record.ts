// A database may have the migrations from 005 on recorded in a second table, so this one goes before them.
// That table is left in place: without it, the code that wrote it would apply them again if it were restarted.
export const oneRecord = `
  do $$ begin
    if to_regclass('saga_chaos.migrations') is not null then
      insert into saga_chaos.kysely_migration select name, timestamp from saga_chaos.migrations;
    end if;
  end $$`;
