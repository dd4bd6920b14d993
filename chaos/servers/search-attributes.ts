import type { Client, Connection } from '@temporalio/client';
import pLimit from 'p-limit';
import { succeeds } from '../core/wait.js';

/** Temporal's numbers for these types. */
const TYPES = { Text: 1, Keyword: 2, Int: 3, Double: 4, Bool: 5, Datetime: 6, KeywordList: 7 };
const { Keyword: KEYWORD, KeywordList: KEYWORD_LIST } = TYPES;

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

/** Returns the function that makes a workflow's own attributes known. A server that the user named is left as it is. */
export function attributeRegistrar(
  connection: Client['connection'],
  { namespace, own }: { namespace: string; own?: boolean },
): (types: Record<string, string>) => Promise<void> {
  const { operatorService } = connection as Connection;
  const asked = new Set(Object.keys(SEARCH_ATTRIBUTES));
  // Two changes at once would take the same column.
  const inTurn = pLimit(1);
  return (types) =>
    inTurn(async () => {
      for (const [name, type] of Object.entries(types)) {
        if (!own || asked.has(name)) continue;
        asked.add(name);
        const searchAttributes = { [name]: TYPES[type as keyof typeof TYPES] ?? KEYWORD };
        // If it is refused, the workflow's task fails, and that is reported with Temporal's reason.
        await succeeds(operatorService.addSearchAttributes({ namespace, searchAttributes }));
      }
    });
}
