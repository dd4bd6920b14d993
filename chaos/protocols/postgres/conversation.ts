import type { Call, Conversation } from '../protocol.js';
import { readStatements, sqlCallName, type Statement } from './statements.js';

/** CommandComplete with its tag, ErrorResponse, or ReadyForQuery with the transaction's status. */
export type PostgresReply = { tag: string } | { error: true } | { status: string };

export class PostgresConversation implements Conversation<string, PostgresReply> {
  /** As the server last reported it. */
  inTransaction = false;
  /** What will be so once all that was sent has run. A client may send BEGIN together with what follows it. */
  private expected = { inTransaction: false, changed: false };
  /** How the statements that were last sent together can change anything. */
  private sent = new Set<Statement['changes']>();
  private answered = true;
  /** Rows have changed since the last commit or rollback. */
  private changed = false;
  private committed = false;
  private failed = false;

  request(text: string): Call {
    if (this.answered) {
      this.sent.clear();
      this.expected = { inTransaction: this.inTransaction, changed: this.changed };
    }
    this.answered = false;
    const call = { name: sqlCallName(text), commits: false, writes: false };
    const { expected } = this;
    let inside = true;
    for (const { control, changes } of readStatements(text)) {
      this.sent.add(changes);
      expected.changed ||= changes !== undefined;
      const ends = control === 'commit' || control === 'chain';
      inside &&= control === 'begin' || (expected.inTransaction && !ends);
      if (expected.inTransaction ? ends : changes) {
        call.commits = true;
        call.writes ||= expected.changed;
        expected.changed = false;
      }
      if (control === 'rollback') expected.changed = false;
      if (control) expected.inTransaction = control === 'begin' || control === 'chain';
    }
    return { ...call, inTransaction: inside || undefined };
  }

  reply(reply: PostgresReply): boolean {
    if ('error' in reply) this.failed = true;
    if ('tag' in reply) this.hearTag(reply.tag);
    if (!('status' in reply)) return false;
    this.inTransaction = reply.status !== 'I';
    const applied = this.committed || (!this.inTransaction && this.changed && !this.failed);
    this.changed &&= this.inTransaction;
    [this.answered, this.committed, this.failed] = [true, false, false];
    return applied;
  }

  private hearTag(tag: string): void {
    // The COMMIT of a failed transaction is tagged ROLLBACK too.
    this.failed = tag === 'ROLLBACK';
    if (tag === 'COMMIT') [this.committed, this.changed] = [this.committed || this.changed, false];
    if (/^(BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|SET)\b/.test(tag)) return;
    // A SELECT whose WITH clause writes is tagged as any other.
    const counted = /^(INSERT|UPDATE|DELETE|MERGE)\b/.test(tag) || this.sent.has('rows');
    this.changed ||= this.sent.has('unknown') || (counted && !tag.endsWith(' 0'));
  }
}
