export const sagaPaths = `
  alter table saga_chaos.sagas
    -- The steps that the saga went forward with. Null until then, and in older rows, where it means all of them.
    add column kept_steps text[],
    -- The row was lost, and written again from one run's history. It says nothing of what other runs did.
    add column restored boolean not null default false;`;
