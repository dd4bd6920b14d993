import { FAULT_KINDS } from '../faults/kinds.js';
import { INVARIANTS } from '../invariants/invariants.js';
import { ownInvariant } from '../invariants/own.js';

/** One sentence on what the fault does. A saved run may name a kind that this version lacks. */
export function describeFaultKind(name: string): string | undefined {
  return FAULT_KINDS.find((kind) => kind.name === name)?.description;
}

/** One sentence on what the invariant asks. It also takes the name of a part, such as `budget.tokens`. */
export function describeInvariant(name: string): string {
  const builtIn = INVARIANTS.find((each) => each.name === name || name.startsWith(`${each.name}.`));
  return (builtIn ?? ownInvariant(name)).description;
}
