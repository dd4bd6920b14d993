import type { Journal } from '../../core/journal.js';
import { accountOf } from '../../operations/account.js';
import { callsOf, lastAttempt, type Call } from '../../operations/operation.js';
import { mayWrite, wasTaken } from '../../operations/wire-effects.js';
import { operationsOf, type Advice } from './explanation.js';

/** A path or a table, without the method or the verb. */
const targetOf = ({ at }: Call): string => at.call!.replace(/^\S+ /, '');

/** An earlier activity read something, this one's first attempt changed it, and its retry was then turned away. */
export function staleArgument(journal: Journal, activity: string): Advice | undefined {
  const operation = operationsOf(journal, activity).at(-1);
  if (!operation) return undefined;
  const last = lastAttempt(operation);
  const earlier = operation.attempts
    .slice(0, -1)
    .flatMap(({ calls }) => calls.filter((call) => wasTaken(call)));
  const before = accountOf(journal).operations.filter((each) => operation.follows.includes(each.activity));
  const read = callsOf(before).find(
    (call) => !mayWrite(call) && earlier.some((write) => targetOf(write) === targetOf(call)),
  );
  if (!read || last.calls.some((call) => !mayWrite(call) && targetOf(call) === targetOf(read)))
    return undefined;
  return {
    why: `${read.at.activity} read ${targetOf(read)} before ${activity} began, and an attempt at ${activity} then changed it. Temporal gives each retry the same arguments, so the retries work with a stale value, such as a token that is already spent.`,
    fix: `Have ${activity} read that value itself on every attempt, and do not pass it as an argument.`,
  };
}
