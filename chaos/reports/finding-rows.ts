import type { Finding } from '../core/finding.js';
import { plural } from '../core/printable.js';

/** What every reporter says of a finding, as labels and their texts. */
export function findingRows(finding: Finding): [label: string, text: string][] {
  const { reproduced, accepted, trials } = finding;
  const rows = [
    ['breaks', [finding.invariant, ...finding.alsoBreaks].join(', ')],
    ['expected', finding.expected],
    ['observed', finding.observed],
    ...finding.plan.map((fault, index) => [index === 0 ? 'plan' : 'then', fault]),
    ['also in', trials.length > 1 && plural(trials.length - 1, 'more trial')],
    ['again', reproduced && `${reproduced.times} of ${reproduced.of} times when run alone`],
    ['fix', finding.advice],
    ['accepted', accepted],
    ['new', finding.notAccepted],
    ['finding', finding.id],
    ['replay', finding.replay],
    ['inspect', finding.inspect],
  ];
  return rows.filter(([, text]) => text) as [string, string][];
}
