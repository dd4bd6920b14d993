import { explainLateEffect } from './explain/explain-late-effect.js';
import type { Invariant } from './invariant.js';

/** If the ledger has no row for a compensation that found nothing, a late effect shows only under `atomic`. */
export const noLateEffect: Invariant = {
  name: 'no-late-effect',
  description: 'No step has its effect after its own compensation has run.',
  conclusive: true,
  evidence: ({ effects = [] }) => ({
    'no-late-effect': effects.some(({ type }) => type !== 'done') || 'no compensation was seen',
  }),
  explains: ['atomic', 'honest', 'compensation-order', 'own'],
  check({ effects = [], steps }) {
    const late = effects.filter(
      ({ step, type, operation }, index) =>
        type === 'done' &&
        effects
          .slice(0, index)
          .some(
            (row) => row.step === step && row.type !== 'done' && (row.operation ?? operation) === operation,
          ),
    );
    return [...new Set(late.map(({ step }) => step))].map((step) => ({
      title: `${step} had its effect after ${steps[step] ?? 'its compensation'}`,
      expected: 'the late request to be refused',
      observed: effects.flatMap((row) => (row.step === step ? row.type : [])).join(', then '),
      cause: step,
    }));
  },
  explain: explainLateEffect,
};
