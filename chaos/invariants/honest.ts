import { couldBeLeft, list, namesWhatIsLeft, summariseEffects } from './effect-summary.js';
import { explainHonest } from './explain/explain-atomic.js';
import type { Invariant } from './invariant.js';

/** Any other outcome claims nothing. */
const CLAIMS = ['completed', 'compensated', 'needs-attention'];

export const honest: Invariant = {
  name: 'honest',
  description: 'The outcome that the saga reports matches what the services hold.',
  evidence: (journal) => ({
    honest: CLAIMS.includes(journal.outcome)
      ? couldBeLeft(journal, journal.harmless !== undefined)
      : 'no outcome made a claim',
  }),
  check(journal) {
    if (!journal.effects) return [];
    const { outcome, left } = journal;
    const summary = summariseEffects(journal);
    const { missing, stranded } = summary;
    const present = [...summary.present, ...stranded.map(({ step }) => step)];
    const breach = { title: `the saga wrongly reported "${outcome}"`, cause: outcome };

    if (outcome === 'completed' && missing.length > 0) {
      return [{ ...breach, expected: 'every step in effect', observed: `${list(missing)} not in effect` }];
    }
    if (outcome === 'compensated' && present.length > 0) {
      return [{ ...breach, expected: 'no step in effect', observed: `${list(present)} in effect` }];
    }
    if (outcome === 'needs-attention' && !namesWhatIsLeft(journal, summary)) {
      return [{ ...breach, expected: `only ${list(left)} left`, observed: `${list(present)} in effect` }];
    }
    return [];
  },
  explain: explainHonest,
};
