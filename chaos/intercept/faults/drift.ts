import { changeTypes, renameKeys } from '../../events/drift.js';
import { MARK } from '../exchange.js';
import type { Exchange, HttpFault, Spoilt } from '../exchange.js';
import { changeData, eachLeaf } from '../payload.js';
import type { Change } from '../payload.js';

const CHANGES: Record<string, Change> = {
  type: changeTypes,
  key: renameKeys,
  word: eachLeaf((leaf) => (typeof leaf === 'number' ? `High (${MARK})` : leaf)),
};

const replaceValues = eachLeaf((leaf) =>
  typeof leaf === 'string' ? MARK : typeof leaf === 'number' ? -987_654_321 : leaf,
);

async function drifted(exchange: Exchange, what: string, change: Change): Promise<Spoilt | undefined> {
  const reply = await changeData(exchange, change);
  return reply && { ...reply, symptom: `the reply's data had a drifted ${what}` };
}

export const drift: HttpFault = {
  name: 'drift',
  modes: Object.keys(CHANGES),
  strike: (exchange, mode = 'type') => drifted(exchange, mode, CHANGES[mode]!),
};

/** Types stay as they are, so only a schema that narrows each value can tell. */
export const driftValue: HttpFault = {
  name: 'drift-value',
  undetectable: true,
  strike: (exchange) => drifted(exchange, 'value', replaceValues),
};
