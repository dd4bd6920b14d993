import { inspect } from 'node:util';
import { groupBy } from '../../chaos/core/group-by.js';
import { hasFired } from '../../chaos/core/journal.js';
import { describePlan } from '../../chaos/core/plan.js';
import type { Comparison } from './compare.js';
import type { Generated } from './generate.js';

export interface Invocation {
  seed: number;
  against: string;
}

function headline({ verdict, tries, expected, actual }: Comparison): string {
  if (verdict === 'different') return 'the engines differ';
  if (verdict === 'same') return `the engines agreed only at try ${tries}`;
  return `${verdict}, as ${actual.disturbed ?? expected.disturbed}`;
}

export function describeComparison(
  { index, program }: Generated,
  comparison: Comparison,
  { seed, against }: Invocation,
): string {
  const { verdict, expected, divergences } = comparison;
  const steps = inspect(JSON.parse(JSON.stringify(program)), { depth: null, breakLength: 140, compact: 6 });
  return [
    `${verdict === 'different' ? 'x' : '-'} workflow ${index}: ${headline(comparison)}`,
    ...(verdict === 'different' ? [`Program  ${steps}`] : []),
    `Plan     ${describePlan(expected.journal.plan).join('; then ')}`,
    ...divergences.flatMap(({ section, line, expected = '(nothing)', actual = '(nothing)' }) => [
      `In ${section}, line ${line}`,
      `  temporal   ${expected}`,
      `  ${against.padEnd(10)} ${actual}`,
    ]),
    `Run it again  npm run bench:engines -- --against ${against} --seed ${seed} --first ${index} --count 1\n`,
  ]
    .join('\n')
    .replaceAll('\n', '\n    ');
}

export function summarise(workflows: number, comparisons: Comparison[]): string {
  const count = (verdict: Comparison['verdict']): number =>
    comparisons.filter((each) => each.verdict === verdict).length;
  const fired = comparisons
    .filter(({ verdict }) => verdict === 'same' || verdict === 'different')
    .flatMap(({ expected: { journal } }) =>
      journal.plan.faults.filter((_, index) => hasFired(journal, index)),
    );
  const kinds = [...groupBy(fired, ({ kind }) => kind)]
    .map(([kind, { length }]) => `${kind} ${length}`)
    .sort();
  const retried = comparisons.filter(({ verdict, tries }) => verdict === 'same' && tries > 1).length;
  return (
    `${workflows} workflows, ${comparisons.length} plans, ${fired.length} faults fired (${kinds.join(', ')}), ` +
    `${count('declined')} declined, ${count('unsettled')} unsettled, ${retried} needed another try, ` +
    `${count('different')} differences`
  );
}
