import { FAULT_KINDS, PLACED_KINDS } from '../faults/kinds.js';
import { LOAD_KINDS } from '../faults/load-kinds.js';
import { INVARIANTS } from '../invariants/invariants.js';
import { readSuite, type LoadedSuite } from '../suite/read-suite.js';
import { withoutUnseen } from './command-limits.js';

const CATALOGUE = {
  faults: FAULT_KINDS.map(({ name }) => name),
  placed: PLACED_KINDS,
  invariants: INVARIANTS.map(({ name }) => name),
  loadKinds: LOAD_KINDS,
};

export async function loadSuite(given: string, forExperiments = false): Promise<LoadedSuite> {
  const suite = withoutUnseen(await readSuite(given, CATALOGUE));
  if (!forExperiments) return suite;
  // Tokens are counted at the interceptor. Sagas that share breakers need not each recover; their rate is measured.
  const checks = { ...suite.definition.checks, recovers: false };
  return { ...suite, definition: { ...suite.definition, intercept: true, checks } };
}
