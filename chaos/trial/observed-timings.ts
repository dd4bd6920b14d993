import { entriesOf, type Entry } from '../core/journal.js';
import { sameAttempt } from '../core/plan.js';
import { ChanceFailures } from './chance-failures.js';

/** Slower than this, a failure is more likely the machine's time-out than the activity's whim. */
const SLOW_MS = 1000;

/** What the run has learnt of the activities, beyond their clean trials. */
export class ObservedTimings {
  /** How long those took that outlasted a shortened time-out with no fault on them. */
  readonly slowMs: Record<string, number> = {};
  /** Those that were given the time to reach a deadline of their own, and showed none. */
  readonly waitedFor = new Set<string>();
  /** A client of theirs sends every trial's calls over the same connections. */
  sharesConnections = false;
  readonly chanceFailures = new ChanceFailures();
  private readonly results = new Map<string, Map<string, Set<string>>>();

  /** Those known to fail at random on the input, from what they did before any fault landed. */
  erratic(input: string, entries: Entry[]): string[] {
    const known = this.results.get(input) ?? new Map<string, Set<string>>();
    this.results.set(input, known);

    const injected = entries.findIndex(({ type }) => type === 'fault-struck');
    const unfaulted = { entries: injected < 0 ? entries : entries.slice(0, injected) };
    for (const { at, result, ms } of entriesOf(unfaulted, 'attempt-ended')) {
      const started = entriesOf(unfaulted, 'attempt-started').find((entry) => sameAttempt(entry.at, at))!;
      if (result === 'lost' || (result !== 'ok' && ms - started.ms > SLOW_MS)) continue;
      const no = entriesOf(unfaulted, 'attempt-ran').find((entry) => sameAttempt(entry.at, at))?.no;
      known.set(at.activity, (known.get(at.activity) ?? new Set<string>()).add(no ?? result));
    }
    return [...known].flatMap(([activity, results]) => (results.size > 1 ? activity : []));
  }
}
