/** Temporal's numbers for these types. */
const [KEYWORD, KEYWORD_LIST] = [2, 7];

export const SEARCH_ATTRIBUTES = {
  ChaosSuite: KEYWORD,
  ChaosTrial: KEYWORD,
  ChaosFault: KEYWORD_LIST,
  ChaosVerdict: KEYWORD,
  ChaosInvariant: KEYWORD_LIST,
};

/** A saga is judged once it has closed, when Temporal takes no more changes. `ui` puts the result in their place. */
export const UNKNOWN = {
  verdict: 'unrecorded',
  invariant: 'unrecorded-invariant',
  fault: 'unrecorded-fault',
};

export function keywords(names: string[]): string[] {
  return names.length > 0 ? [...new Set(names)] : ['none'];
}

export function searchAttributesOf(
  suite: string,
  trial: string,
  kinds?: string[],
): Record<keyof typeof SEARCH_ATTRIBUTES, string[]> {
  return {
    ChaosSuite: [suite],
    // A value may have 2 KB at most.
    ChaosTrial: [trial.slice(0, 500)],
    ChaosFault: kinds ? keywords(kinds) : [UNKNOWN.fault],
    ChaosVerdict: [UNKNOWN.verdict],
    ChaosInvariant: [UNKNOWN.invariant],
  };
}
