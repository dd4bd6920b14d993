import type { SecretKeeper } from '../core/host.js';
import type { Suite } from './suite.js';

type CallLists = Pick<Suite, 'harmless' | 'idempotent'>;

/** The suite's lines that name calls. A line may spell out a secret, for which the call's name has a stand-in. */
export function callLists({ harmless, idempotent }: CallLists, secrets?: SecretKeeper): CallLists {
  const named = (line: string): string => secrets?.callName(line) ?? line;
  return { harmless: harmless?.map(named), idempotent: idempotent?.map(named) };
}
