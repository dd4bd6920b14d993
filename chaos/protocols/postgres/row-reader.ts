// Reads what the harness's triggers announce as changes to rows.
import { TRIAL_IDS } from '../../core/plan.js';
import type { Row, RowChange } from '../change-feed.js';

/** `ensure` is a `create` that may be run again. `gone` comes for each table that a `drop` took with it. */
export type Message =
  | [table: string, key: string[], before: Row | null, after: Row | null]
  | [catalog: string, object: string, command: 'create' | 'ensure' | 'drop' | 'gone'];

const keyOf = (columns: string[], row: Row): string | undefined =>
  columns.length > 0 ? JSON.stringify(columns.map((column) => row[column])) : undefined;

export class RowReader {
  /** The rows of the tables that it has seen made, as Postgres no longer has them when it announces a `drop`. */
  private readonly made = new Map<string, Map<string, RowChange[]>>();

  read(message: Message): RowChange[] {
    if (message.length === 4) return [this.row(...message)];
    const [catalog, object, command] = message;
    if (command === 'gone') {
      const rows = [...(this.made.get(object)?.values() ?? [])].flat();
      this.made.delete(object);
      return rows;
    }
    if (catalog === 'pg_class' && command !== 'drop') this.made.set(object, new Map());
    // `create table if not exists` makes its table in whichever trial comes first.
    if (command === 'ensure' && !object.match(TRIAL_IDS)) return [];
    return [{ table: `pg_catalog.${catalog}`, key: object, before: {}, after: { command } }];
  }

  private row(name: string, columns: string[], before: Row | null, after: Row | null): RowChange {
    const table = name.replaceAll('"', '').replace(TRIAL_IDS, ':id');
    const rows = this.made.get(name);
    if (rows && before) {
      const content = JSON.stringify(before);
      rows.get(content)?.pop();
      if (rows.get(content)?.length === 0) rows.delete(content);
    }
    if (rows && after) {
      const content = JSON.stringify(after);
      rows.set(content, [...(rows.get(content) ?? []), { table, key: keyOf(columns, after), before: after }]);
    }
    return {
      table,
      key: keyOf(columns, (before ?? after)!),
      newKey: before && after ? keyOf(columns, after) : undefined,
      before: before ?? undefined,
      after: after ?? undefined,
    };
  }
}
