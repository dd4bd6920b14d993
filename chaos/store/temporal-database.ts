// Changes to the SQLite file of a Temporal server that has stopped.
import { chmodSync, copyFileSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import sqlite from 'node-sqlite3-wasm';
import type { Trial } from '../core/trial.js';
import { keywords, UNKNOWN } from '../servers/search-attributes.js';

/** Temporal keeps a list of keywords in SQLite as one string. */
const LIST_SEPARATOR = '♡';

/** Leaves one file, with the write-ahead log folded in. */
function change(file: string, work: (db: sqlite.Database) => void): void {
  const db = new sqlite.Database(file, { fileMustExist: true });
  try {
    // This build reads a write-ahead log only if it has the file to itself.
    db.exec('pragma locking_mode = exclusive; pragma synchronous = off; pragma secure_delete = on');
    db.exec('pragma journal_mode = delete; begin');
    work(db);
    db.exec('commit');
  } finally {
    db.close();
  }
}

export function maskDatabase(file: string, mask: (bytes: Uint8Array) => Buffer): void {
  change(file, (db) => {
    const columns = db.all(`
      select t.name as "table", c.name as "column" from sqlite_schema t, pragma_table_info(t.name) c
      where t.type = 'table' and c.name in ('data', 'memo')`) as { table: string; column: string }[];
    db.function('mask', (value) => {
      const masked = value instanceof Uint8Array && mask(value);
      return masked && !masked.equals(value) ? masked : null;
    });
    for (const { table, column } of columns)
      db.run(`update "${table}" set "${column}" = mask("${column}") where mask("${column}") is not null`);
  });
}

/** Puts each trial's verdict and broken invariants into its saga's search attributes. */
export function writeVerdicts(file: string, trials: Trial[]): void {
  const byWorkflow = new Map(trials.map((trial) => [trial.workflowId, trial]));
  change(file, (db) => {
    db.function('judged', (workflowId, attributes) => {
      const trial = byWorkflow.get(workflowId as string);
      if (!trial || typeof attributes !== 'string') return attributes;
      const known = new Map<unknown, string[]>([
        [UNKNOWN.verdict, [trial.verdict]],
        [UNKNOWN.invariant, keywords(trial.violations.map(({ invariant }) => invariant))],
        [UNKNOWN.fault, keywords(trial.plan.faults.map(({ kind }) => kind))],
      ]);
      return JSON.stringify(
        JSON.parse(attributes),
        (_, value: unknown) => known.get(value)?.join(LIST_SEPARATOR) ?? value,
      );
    });
    db.run(
      'update executions_visibility set search_attributes = judged(workflow_id, cast(search_attributes as text))',
    );
  });
}

/** `rewrite` is given the first batch of each history's events, and returns nothing to leave it as it is. */
export function rewriteFirstEvents(
  file: string,
  rewrite: (batch: Uint8Array) => Uint8Array | undefined,
): void {
  change(file, (db) => {
    db.function('rewritten', (batch) => rewrite(batch as Uint8Array) ?? batch);
    db.run('update history_node set data = rewritten(data) where node_id = 1');
  });
}

/** The id of the saga that a workflow is part of, and the values of that saga's search attributes. */
export function sagaOfWorkflow(
  file: string,
  workflowId: string,
): { workflowId: string; attributes: unknown[] } | undefined {
  let saga: ReturnType<typeof sagaOfWorkflow>;
  change(file, (db) => {
    const row = db.get(
      `select saga.workflow_id as id, cast(saga.search_attributes as text) as attributes
       from executions_visibility own
       join executions_visibility saga on saga.workflow_id = coalesce(nullif(own.root_workflow_id, ''), own.workflow_id)
       where own.workflow_id = ?`,
      [workflowId],
    ) as { id: string; attributes: string | null } | null;
    if (row)
      saga = { workflowId: row.id, attributes: Object.values(JSON.parse(row.attributes ?? '{}') as object) };
  });
  return saga;
}

/** Temporal and SQLite write to whatever they open, so they get a copy. */
export function copyDatabase(file: string, folder: string): string {
  const copy = join(folder, basename(file));
  // A run that was killed has its latest changes in the log.
  for (const suffix of ['', '-wal'].filter((each) => existsSync(file + each))) {
    copyFileSync(file + suffix, copy + suffix);
    chmodSync(copy + suffix, 0o600);
  }
  return copy;
}
