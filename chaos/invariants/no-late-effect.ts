import { inWords } from '../core/printable.js';
import { accountOf } from '../operations/account.js';
import { explainLateEffect } from './explain/explain-late-effect.js';
import type { Invariant } from './invariant.js';
import { hadEffect } from './wording.js';

/** If a ledger has no row for a compensation that found nothing, a late effect shows only under `atomic`. */
export const noLateEffect: Invariant = {
  name: 'no-late-effect',
  description: 'No step has its effect after its own compensation has run.',
  conclusive: true,
  evidence(journal) {
    const { steps, byActivity } = accountOf(journal);
    const seen = journal.effects
      ? journal.effects.some(({ type }) => type !== 'done')
      : [...steps.values()].some(({ undos }) => undos.some((undo) => byActivity.has(undo)));
    return { 'no-late-effect': seen || 'no compensation was seen' };
  },
  explains: ['atomic', 'honest', 'compensation-order', 'own'],
  check: (journal) =>
    [...accountOf(journal).steps.values()]
      .filter(({ late }) => late)
      .map((step) => {
        const rows = journal.effects?.flatMap((row) => (row.step === step.name ? row.type : [])) ?? [];
        return {
          title: `${step.name} ${hadEffect(step)} after ${inWords(step.undos) || 'its compensation'}`,
          expected: 'the late request to be refused',
          observed: (step.basis === 'ledger' ? rows : [inWords(step.undos), step.name]).join(', then '),
          cause: step.name,
        };
      }),
  explain: explainLateEffect,
};
