import { sqlCallName } from '../postgres/statements.js';
import type { Call } from '../protocol.js';
import { STATUS, type Answer } from './replies.js';

/** Strings and comments. A quoted name is matched too, so that a quote inside it starts nothing. */
const QUOTED = /`([^`]*)`|'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|(?:#|--\s).*|\/\*[^]*?\*\//g;

/** What a client sends by itself on a new connection, and so would be a point in some trials only. */
const HOUSEKEEPING = /^(set|show|use)\b|^select (@@|(version\(\)|database\(\)|1)$)/;
const CHANGES_ROWS = /^(insert|replace|update|delete|load)\b|^with\b.*\) ?(update|delete)\b/;
/** Nothing in their replies tells whether they changed anything, and they may commit inside a transaction. */
const MAY_COMMIT = /^(call|execute|truncate|create|alter|drop|rename|grant|revoke|xa commit)\b/;
const BEGINS = /^(begin|start transaction)\b/;
const ENDS = /^commit\b|^set\b.*\bautocommit ?= ?(1|on|true)\b/;
const ROLLS_BACK = /^rollback\b(?!.*\bto\b)/;

function statementsIn(text: string): string[] {
  return text
    .replace(QUOTED, (_, name?: string) => name?.replace(/\W/g, '_') ?? ' ')
    .toLowerCase()
    .split(';')
    .flatMap((each) => each.replace(/\s+/g, ' ').trim() || []);
}

/** Follows a session's transactions. With autocommit off, as many clients have it, every statement is inside one. */
export class MysqlConversation {
  private inTransaction = false;
  private autocommit = true;
  /** Rows have changed since the last commit or rollback. */
  private changed = false;

  /** Gives the call, if the text is one, and the function that says of its answer whether a write is now final. */
  request(text: string): { call?: Call; hear: (answer: Answer) => boolean } {
    const statements = statementsIn(text);
    const has = (pattern: RegExp): boolean => statements.some((each) => pattern.test(each));
    let { inTransaction: open, changed } = this;
    let [commits, writes, inside] = [false, false, true];
    for (const statement of statements) {
      const [changes, mayCommit] = [CHANGES_ROWS.test(statement), MAY_COMMIT.test(statement)];
      const isHeld = open || !this.autocommit;
      changed ||= changes || mayCommit;
      // A BEGIN commits the transaction that is open.
      const ends =
        mayCommit || (isHeld ? ENDS.test(statement) || (changed && BEGINS.test(statement)) : changes);
      [commits, writes] = [commits || ends, writes || (ends && changed)];
      inside &&= !ends && (isHeld || BEGINS.test(statement));
      if (ends || ROLLS_BACK.test(statement)) changed = false;
      if (ENDS.test(statement) || ROLLS_BACK.test(statement)) open = false;
      open ||= BEGINS.test(statement);
    }

    const hear = ({ failed, rows = 0, status }: Answer): boolean => {
      this.hear({ status });
      const wrote = this.changed || has(MAY_COMMIT) || (rows > 0 && has(CHANGES_ROWS));
      this.changed = this.inTransaction && wrote && (changed || failed === true);
      return writes && wrote && !failed;
    };
    const own = statements.filter((each) => !HOUSEKEEPING.test(each));
    const named = own.find((each) => CHANGES_ROWS.test(each)) ?? own[0] ?? (writes ? 'commit' : undefined);
    return {
      hear,
      call: named
        ? { name: sqlCallName(named), commits, writes, inTransaction: inside || undefined }
        : undefined,
    };
  }

  /** For the answer to any other command. */
  hear({ status }: Answer): false {
    if (status === undefined) return false;
    this.inTransaction = (status & STATUS.inTransaction) !== 0;
    this.autocommit = (status & STATUS.autocommit) !== 0;
    return false;
  }
}
