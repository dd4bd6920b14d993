import type { Observed } from './observe.js';
import type { Trace } from './trace-file.js';

/** The first line of a section at which two traces part. */
export interface Divergence {
  section: string;
  line: number;
  expected?: string;
  actual?: string;
}

export interface Comparison {
  /** `unsettled`: Temporal gave no undisturbed trial to compare with. */
  verdict: 'same' | 'different' | 'declined' | 'unsettled';
  tries: number;
  expected: Observed;
  actual: Observed;
  /** Of the latest try at which the two differed. */
  divergences: Divergence[];
}

export interface Sides {
  expected: () => Promise<Observed>;
  actual: () => Promise<Observed>;
  /** A disturbed trial of the second side is its refusal of the plan, not an accident. */
  mayDecline: boolean;
}

const MOST_TRIES = 4;

function divergencesOf(expected: Trace, actual: Trace): Divergence[] {
  return [...new Set([...Object.keys(expected), ...Object.keys(actual)])].flatMap((section) => {
    const [left = [], right = []] = [expected[section], actual[section]];
    const line = (left.length > right.length ? left : right).findIndex((_, at) => left[at] !== right[at]);
    return line < 0 ? [] : { section, line: line + 1, expected: left[line], actual: right[line] };
  });
}

/** A busy machine can still upset a trial, so the sides differ only if no try of one matches any of the other. */
export async function compare(sides: Sides): Promise<Comparison> {
  const [lefts, rights]: [Observed[], Observed[]] = [[], []];
  let divergences: Divergence[] = [];
  for (let tries = 1; ; tries++) {
    const [expected, actual] = [await sides.expected(), await sides.actual()];
    if (actual.disturbed && sides.mayDecline)
      return { verdict: 'declined', tries, expected, actual, divergences };
    if (!expected.disturbed) lefts.push(expected);
    if (!actual.disturbed) rights.push(actual);

    const match = lefts.find((left) =>
      rights.some(({ trace }) => divergencesOf(left.trace, trace).length === 0),
    );
    if (match) return { verdict: 'same', tries, expected: match, actual, divergences };
    const comparable = lefts.length > 0 && rights.length > 0;
    if (comparable) divergences = divergencesOf(lefts.at(-1)!.trace, rights.at(-1)!.trace);
    if (tries === MOST_TRIES)
      return { verdict: comparable ? 'different' : 'unsettled', tries, expected, actual, divergences };
  }
}
