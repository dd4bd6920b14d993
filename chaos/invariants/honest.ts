import { accountOf } from '../operations/account.js';
import { diagnose } from './atomic.js';
import { couldBeLeft, endStateOf, namesWhatIsLeft } from './end-state.js';
import { explainHonest } from './explain/explain-atomic.js';
import type { Invariant } from './invariant.js';
import { inEffect, list } from './wording.js';

/** Any other outcome claims nothing. */
const CLAIMS = ['completed', 'compensated', 'needs-attention'];

export const honest: Invariant = {
  name: 'honest',
  description: 'The outcome that the saga reports matches what the services hold.',
  evidence: (journal) => ({
    honest: CLAIMS.includes(accountOf(journal).outcome) ? couldBeLeft(journal) : 'no outcome made a claim',
  }),
  check(journal) {
    const { outcome } = accountOf(journal);
    if (!CLAIMS.includes(outcome)) return [];
    const { present, missing, stranded, past } = endStateOf(journal);
    const left = [...present, ...stranded.map(({ step }) => step)];
    const title = journal.open
      ? 'the workflow came to rest with work left undone'
      : `the saga wrongly reported "${outcome}"`;
    const breach = { title, cause: outcome };
    const sameAs = (): string => `atomic/${diagnose(journal).cause}`;

    if (outcome === 'completed' && missing.length > 0) {
      const lacking = missing.map(({ step, has }) => (has > 0 ? `a part of ${step.name}` : step.name));
      return [
        {
          ...breach,
          expected: 'every step in effect',
          observed: `${list(lacking)} not in effect`,
          sameAs: sameAs(),
        },
      ];
    }
    if (outcome === 'compensated' && left.length > 0 && !past) {
      return [
        {
          ...breach,
          expected: 'no step in effect',
          observed: inEffect(left),
          sameAs: present[0] && sameAs(),
        },
      ];
    }
    if (outcome === 'needs-attention' && !namesWhatIsLeft(journal)) {
      return [{ ...breach, expected: `only ${list(journal.left)} left`, observed: inEffect(left) }];
    }
    return [];
  },
  explain: explainHonest,
};
