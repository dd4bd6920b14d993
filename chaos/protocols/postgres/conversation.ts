import { BOOKKEEPING, type Call, type Conversation } from '../protocol.js';

/** With no strings, comments or quotes. */
function bare(statement: string): string {
  return statement.replace(/'(?:[^']|'')*'|--.*|\/\*[^]*?\*\/|"/g, '').toLowerCase();
}

/** The verb and the first table or function: `insert orders.steps`. Values never show. */
export function sqlCallName(statement: string): string {
  const text = bare(statement);
  const verb = /[a-z]+/.exec(text)?.[0] ?? 'query';
  const table =
    /\b(?:into|from|update)\s+([\w.]+)/.exec(text)?.[1] ?? /^\s*select\s+([\w.]+)\(/.exec(text)?.[1];
  return table ? `${verb} ${table}` : verb;
}

/** Whether a statement can make a change final. */
export function commits(name: string, inTransaction: boolean): boolean {
  return inTransaction ? /^(commit|end)$/.test(name) : /^(insert|update|delete|merge|with|call)\b/.test(name);
}

/** Whether it sets a column to its own value plus or minus something, so that a repeat changes it again. */
function isIncrement(text: string): boolean {
  const assignments = /\bset\b([^]*?)(?:\bwhere\b|$)/.exec(text)?.[1] ?? '';
  const own = assignments.matchAll(
    /\b(\w+)\s*=\s*(?:coalesce)?\(?\s*(?:(?!excluded\.)\w+\.)*\1(?:,\s*0\))?\s*[-+]/g,
  );
  return [...own].some(([, column]) => !BOOKKEEPING.test(column!));
}

/** CommandComplete with its tag, ErrorResponse, or ReadyForQuery with the transaction's status. */
export type PostgresReply = { tag: string } | { error: true } | { status: string };

export class PostgresConversation implements Conversation<string, PostgresReply> {
  /** As the server last reported it. */
  inTransaction = false;
  /** Rows have changed since the last commit or rollback. */
  private changed = false;
  private failed = false;
  private modifying = false;
  /** The table that the latest statement inserts into, and those that the transaction has. */
  private inserting: string[] = [];
  private inserted: string[] = [];
  /** Likewise, the statements that add to an amount. */
  private incrementing: string[] = [];
  private incremented: string[] = [];

  request(statement: string): Call {
    const name = sqlCallName(statement);
    const final = commits(name, this.inTransaction);
    this.modifying = /^call\b|\b(insert into|delete from|merge into)\b|\bupdate\b[^]*\bset\b/.test(
      bare(statement).replace(/\s+/g, ' ').trim(),
    );
    this.inserting =
      /^insert ./.test(name) && !/\bdo\s+update\b/.test(bare(statement))
        ? [name.slice('insert '.length)]
        : [];
    const inserts = final ? [...this.inserted, ...this.inserting] : [];
    this.incrementing = this.modifying && isIncrement(bare(statement)) ? [name] : [];
    const increments = final ? [...this.incremented, ...this.incrementing] : [];
    return {
      name,
      increments: increments.length > 0 ? increments : undefined,
      inserts: inserts.length > 0 ? inserts : undefined,
      commits: final,
      writes: final && (this.changed || this.modifying),
    };
  }

  reply(reply: PostgresReply): boolean {
    if ('tag' in reply) {
      // A SELECT whose WITH clause writes is tagged as any other.
      const rows = /^(INSERT|UPDATE|DELETE|MERGE)\b/.test(reply.tag) || this.modifying;
      if (/^INSERT \d+ [1-9]/.test(reply.tag)) this.inserted.push(...this.inserting);
      if (/^(INSERT \d+|UPDATE) [1-9]/.test(reply.tag)) this.incremented.push(...this.incrementing);
      this.changed ||= rows && !reply.tag.endsWith(' 0');
    }
    if (!('status' in reply)) {
      // The COMMIT of a failed transaction is tagged ROLLBACK too.
      this.failed = 'error' in reply || reply.tag === 'ROLLBACK';
      return false;
    }
    this.inTransaction = reply.status !== 'I';
    const applied = !this.inTransaction && this.changed && !this.failed;
    this.changed &&= this.inTransaction;
    [this.modifying, this.inserting, this.inserted] = [false, [], this.inTransaction ? this.inserted : []];
    [this.incrementing, this.incremented] = [[], this.inTransaction ? this.incremented : []];
    return applied;
  }
}
