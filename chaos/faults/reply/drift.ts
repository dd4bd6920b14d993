import { changeTypes, eachLeaf, MARK, renameKeys, type Change } from '../../core/garbage.js';
import type { Exchange, RewrittenReply } from '../../protocols/http/exchange.js';
import { changeData } from './payload.js';
import type { ReplyFault } from './reply-fault.js';

const CHANGES: Record<string, Change> = {
  type: changeTypes,
  key: renameKeys,
  word: eachLeaf((leaf) => (typeof leaf === 'number' ? `High (${MARK})` : leaf)),
};

const replaceValues = eachLeaf((leaf) =>
  typeof leaf === 'string' ? MARK : typeof leaf === 'number' ? -987_654_321 : leaf,
);

async function drifted(
  exchange: Exchange,
  what: string,
  change: Change,
): Promise<RewrittenReply | undefined> {
  const reply = await changeData(exchange, change);
  return reply && { ...reply, symptom: `the reply's data had a drifted ${what}` };
}

export const drift: ReplyFault = {
  name: 'drift',
  description: "The reply's data changes shape: a value has another type, or a key has another name.",
  modes: Object.keys(CHANGES),
  rewrite: (exchange, mode = 'type') => drifted(exchange, mode, CHANGES[mode]!),
};

/** Types stay as they are, so only a schema that narrows each value can tell. */
export const driftValue: ReplyFault = {
  name: 'drift-value',
  description: "The reply's data keeps its shape, but its values are nonsense.",
  undetectable: true,
  rewrite: (exchange) => drifted(exchange, 'value', replaceValues),
};
