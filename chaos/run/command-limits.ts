// What the harness cannot see of a worker that the suite's own command starts.
import type { LoadedSuite } from '../suite/read-suite.js';

/** The invariants that have nothing to read, each with the reason. */
export const UNSEEN_CHECKS: Record<string, string> = {
  'no-leak': "a worker's command cannot be seen into",
  replays: "the harness does not have the workflow's code",
};

/** The worker's own connection ends at the harness's proxy, so it would never feel a slow close beyond it. */
export const UNFELT_FAULTS = ['slow-close'];

export const UNSEEN =
  "Unseen from outside the worker's command: what local activities do, leaks inside the process, unfinished handlers, " +
  "and the workflow's own clock.";

export const UNCONFINED =
  "With --unconfined, the worker's calls to any address that the suite does not put in its environment were neither seen nor refused.";

export const refusedNote = (entry: string): string =>
  `Connections to ${entry} were refused, as it is not in hosts.`;

/** A worker that takes a service's address from elsewhere would pass every network fault by. */
export function unreached(reached: Map<string, boolean>): string[] {
  const names = [...reached].flatMap(([name, connected]) => (connected ? [] : name));
  return names.length > 0
    ? [`The worker never connected to the address in ${names.join(', ')}, so that got no fault.`]
    : [];
}

/** Turns off what could show nothing on such a worker. */
export function withoutUnseen(suite: LoadedSuite): LoadedSuite {
  const { definition } = suite;
  if (!definition.workerCommand) return suite;
  const off = (names: string[]): Record<string, boolean> =>
    Object.fromEntries(names.map((name) => [name, false]));
  const checks = { ...definition.checks, ...off(Object.keys(UNSEEN_CHECKS)) };
  return {
    ...suite,
    definition: { ...definition, checks, faults: { ...definition.faults, ...off(UNFELT_FAULTS) } },
  };
}
