import { toChanges } from '../../dist/chaos/trial/stores/to-changes.js';
import { at } from './journals.ts';

export const TRIAL = 't0123456789ab';

/** Each transaction's changes in words. Rows are numbered as they first appear. */
export function inWords(transactions) {
  const rows = [];
  return toChanges(
    TRIAL,
    transactions.map((each) => ({ at: at('pay'), ...each })),
  ).map(({ changes }) =>
    changes.map(({ kind, table, row, amounts }) => {
      if (!rows.includes(row)) rows.push(row);
      const moved = Object.entries(amounts ?? {}).map(([name, amount]) => `${name}=${amount}`);
      return [kind, `${table}#${rows.indexOf(row) + 1}`, ...moved].join(' ');
    }),
  );
}

/** A feed's options, and what it has told them. */
export function feedListener({ fail }) {
  const heard = [];
  /** Each transaction that `work` commits. */
  async function changesOf(feed, work) {
    await feed.catchUp();
    heard.length = 0;
    await work();
    await feed.catchUp();
    return inWords(heard);
  }
  const listener = (session) => (transaction) => heard.push({ session, ...transaction });
  return { heard, changesOf, options: { listener, fail } };
}
