import type { SuiteCoverage } from '../../core/report.js';
import { findNamed, namedIn } from '../../sandbox/destinations.js';
import type { Suite, World } from '../../suite/suite.js';
import type { Servers } from '../../suite/contexts.js';
import { namedHosts, ownHosts } from '../destinations.js';
import type { RunState } from '../run-state.js';
import type { SuiteEnvironment } from '../suite-environment.js';
import { FurtherPaths } from './further-paths.js';
import { startPath } from './path-process.js';

/**
 * Whether a second copy of the suite would share nothing with the first. A relay that could see the other's outbox
 * might deliver what a stuck one had left, and so hide that bug.
 */
export function runsTwice(definition: Suite, world: Pick<Servers, 'env'> & World, own = ownHosts()): boolean {
  const { postgres, mysql, prepare = [], webServer = [] } = definition;
  const ours = namedIn(own);
  return (
    Boolean(postgres || mysql) &&
    // It may rebuild the files that the first copy runs from.
    [prepare].flat().length === 0 &&
    [webServer].flat().every(({ url, port }) => (url ?? port) === undefined) &&
    namedIn(namedHosts(definition, [world.env, world.config], world)).every(
      ({ host, port = 0 }) => findNamed(ours, { host, port }) !== undefined,
    )
  );
}

/** Gives nothing if the suite has no event path, or may have only one. */
export function furtherPathsFor(
  run: RunState,
  environment: SuiteEnvironment,
  coverage: SuiteCoverage,
): FurtherPaths | undefined {
  const { postgres, toxiproxy, share, replay, fixedConcurrency } = run.options;
  const { path, deploys, suite } = environment;
  if (!path || deploys || fixedConcurrency || (postgres ?? toxiproxy ?? share ?? replay)) return undefined;
  if (!runsTwice(suite.definition, suite.world)) return undefined;
  const paths = new FurtherPaths((number) => startPath(run, environment, number), environment.startMs);
  run.noteAtEnd(coverage, () => paths.notes);
  return paths;
}
