import { MARK } from '../core/garbage.js';
import { entriesOf } from '../core/journal.js';
import { explainValidInput } from './explain/explain-valid-input.js';
import type { Invariant } from './invariant.js';

/** Knows garbage only by its mark, so it misses what was made from garbage, such as a sum. */
export const validInput: Invariant = {
  name: 'valid-input',
  description: "Garbage in a reply reaches neither a model's context nor a service's records.",
  conclusive: true,
  evidence: (journal) => ({
    'valid-input': entriesOf(journal, 'exchange').some(({ garbage }) => garbage) || 'no garbage was injected',
  }),
  needs: ['intercept'],
  explains: ['budget', 'recovers', 'own'],
  check(journal) {
    const { reads = [], effects = [] } = journal;
    const first = entriesOf(journal, 'exchange').find(
      ({ tainted, model, at }) => tainted && (model || !reads.includes(at.activity)),
    );
    const row = effects.find(({ detail }) => detail?.includes(MARK));
    if (!first && !row) return [];
    return [
      {
        title: `injected garbage reached ${first?.model ? "a model's context" : 'a ledger'}`,
        expected: 'it to be turned away where it came in',
        observed: first
          ? `${first.at.activity} sent it in ${first.at.call}`
          : `a row of ${row!.step}: ${row!.detail}`,
        cause: first?.model ? 'context' : 'ledger',
        step: first?.at.activity ?? row!.step,
      },
    ];
  },
  explain: explainValidInput,
};
