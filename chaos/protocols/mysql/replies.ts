// No packet says which kind it is, or that it is a reply's last. That follows from the command, and the packets before it.
import { EOF, ERROR, Fields, LOCAL_FILE, OK } from '../../network/mysql-packets.js';

/** What the server said of a command. */
export interface Answer {
  failed?: boolean;
  /** How many rows it found or changed. */
  rows?: number;
  /** The session's flags. An error has none. */
  status?: number;
  /** The id of the statement that it has prepared. */
  statement?: number;
}

/** Takes one payload after another, until the reply is whole. */
export type Reply = Generator<void, Answer, Buffer>;

export const STATUS = { inTransaction: 0x1, autocommit: 0x2, moreResults: 0x8, hasCursor: 0x40 };

/** A row that starts with the same byte has a value of 16 MB or more. */
const isEnd = (payload: Buffer): boolean =>
  payload[0] === ERROR || (payload[0] === EOF && payload.length < 0xffffff);

function answerIn(payload: Buffer): Answer {
  if (payload[0] === ERROR) return { failed: true };
  const fields = new Fields(payload.subarray(1));
  // An EOF has its warnings where an OK has its rows and the last id.
  const [rows] =
    payload[0] === EOF && payload.length === 5 ? [0, fields.bytes(2)] : [fields.count(), fields.count()];
  return { rows, status: fields.integer(2) };
}

export function* onePacket(): Reply {
  return answerIn(yield);
}

/** The client and the server may first exchange any number of other packets. */
export function* loggedIn(): Reply {
  for (;;) {
    const payload = yield;
    if (payload[0] === OK || payload[0] === ERROR) return answerIn(payload);
  }
}

export function* rows(): Reply {
  for (;;) {
    const payload = yield;
    if (isEnd(payload)) return answerIn(payload);
  }
}

/** `withEof`: a list of columns ends with a packet of its own. */
function* oneResult(withEof: boolean): Reply {
  const first = yield;
  if (first[0] === LOCAL_FILE) return yield* onePacket();
  if (first[0] === OK || first[0] === ERROR) return answerIn(first);
  for (let columns = new Fields(first).count(); columns > 0; columns--) yield;
  const end = withEof ? yield* onePacket() : {};
  return (end.status ?? 0) & STATUS.hasCursor ? end : yield* rows();
}

export function* results(withEof: boolean): Reply {
  const all: Answer = { rows: 0 };
  for (;;) {
    const { failed, rows = 0, status } = yield* oneResult(withEof);
    Object.assign(all, { failed, rows: all.rows! + rows, status: status ?? all.status });
    if (!((status ?? 0) & STATUS.moreResults)) return all;
  }
}

export function* prepared(withEof: boolean): Reply {
  const first = yield;
  if (first[0] === ERROR) return { failed: true };
  const fields = new Fields(first.subarray(1));
  const [statement, columns, parameters] = [fields.integer(4), fields.integer(2), fields.integer(2)];
  for (const count of [parameters, columns])
    for (let left = count && count + Number(withEof); left > 0; left--) yield;
  return { statement };
}
