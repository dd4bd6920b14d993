import { entriesOf, type Journal } from '../../chaos/core/journal.js';
import { faultId, sameAttempt, type Fault } from '../../chaos/core/plan.js';
import { Random } from '../../chaos/core/random.js';
import { extend } from '../../chaos/search/candidates.js';
import type { Generated } from './generate.js';
import { EXPOSURES, type Exposure } from './parts.js';

/** Those that wait for a real time-out on Temporal are picked less often. */
const KINDS: Record<string, { weight: number; needs: Exposure }> = {
  fail: { weight: 12, needs: 'attempt' },
  refuse: { weight: 4, needs: 'attempt' },
  'run-twice': { weight: 3, needs: 'attempt' },
  overlap: { weight: 2, needs: 'attempt' },
  cancel: { weight: 16, needs: 'workflow' },
  terminate: { weight: 4, needs: 'workflow' },
  'worker-kill': { weight: 1, needs: 'worker' },
  'worker-cutoff': { weight: 1, needs: 'worker' },
  'execution-timeout': { weight: 3, needs: 'deadline' },
};

const SWITCHES = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, true]));

/** One or two faults at places that the program's clean trial met, or none if it met no such place. */
export function pickFaults({ exposures, seed }: Generated, clean: Journal): Fault[] {
  const random = new Random(seed);
  // A local activity runs again if a late event makes the server refuse its task, and that is chance.
  const byChance = entriesOf(clean, 'attempt-started').filter(
    ({ at, temporalAttempt }) => at.attempt !== temporalAttempt,
  );
  const fits = ({ kind, at }: Fault): boolean =>
    kind in KINDS && EXPOSURES.indexOf(exposures.get(at.activity)!) >= EXPOSURES.indexOf(KINDS[kind]!.needs);
  // Sorted, since attempts that run side by side reach the journal in any order.
  const candidates = extend(clean, SWITCHES)
    .map(({ plan }) => plan.faults[0]!)
    .filter((fault) => fits(fault) && !byChance.some(({ at }) => sameAttempt(at, fault.at)))
    .sort((a, b) => faultId(a).localeCompare(faultId(b)));

  function pickFrom(faults: Fault[]): Fault | undefined {
    const kinds = [...new Set(faults.map(({ kind }) => kind))];
    const picked = random.pick(kinds.flatMap((kind) => Array<string>(KINDS[kind]!.weight).fill(kind)));
    return random.pick(faults.filter(({ kind }) => kind === picked));
  }

  const first = pickFrom(candidates);
  if (!first) return [];
  const others = candidates.filter(
    ({ kind, at }) => at.activity !== first.at.activity && KINDS[kind]!.needs === 'attempt',
  );
  const second = random.chance(40) && pickFrom(others);
  return second ? [first, second] : [first];
}
