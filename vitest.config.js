import { defaultInclude, defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

const within = (...folders) => folders.map((folder) => `test/${folder}/${defaultInclude[0]}`);

const QUICK = within('unit', 'journals', 'end-to-end');
const EXAMPLES = within('examples');
const NIGHTLY = [
  ...within('flaws', 'operations', 'bugs', 'sagas', 'package', 'brokers', 'model'),
  'test/install/other-servers.test.ts',
  'test/engines/{checked,two-faults}.test.ts',
  'test/harness/{deploys,events,saved-runs}.test.ts',
  'test/stores/attribution.test.ts',
  'test/verdicts/declining.test.ts',
  'test/browser/{moved-report,live,labels}.test.ts',
];
/** These compare the simulator with Temporal's real time-outs, which a busy machine moves. */
const ALONE = ['test/engines/{time-outs,generated}.test.ts'];

// With no earlier run to go by, Vitest would start the largest files first, and these small, slow ones last.
class SlowFirst extends BaseSequencer {
  sort(files) {
    const rank = ({ moduleId }) =>
      Number(!/\/test\/(unit|journals|library)\//.test(moduleId)) + Number(moduleId.includes('/verdicts/'));
    return files.toSorted((a, b) => rank(b) - rank(a));
  }
}

// The limits only catch a hang: no test passes or fails by how fast the machine is.
const project = (name, minutes, options) => ({
  test: {
    name,
    maxConcurrency: 3,
    testTimeout: minutes * 60_000,
    hookTimeout: minutes * 60_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // The compiled code runs as it is, as it does for users.
    server: { deps: { external: [/\/dist\//] } },
    ...options,
  },
});

const globalSetup = 'test/support/shared-servers.ts';

export default defineConfig({
  test: {
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    projects: [
      project('quick', 20, { include: QUICK }),
      // It takes whatever no other project does, so that a test in a new folder runs in CI.
      project('integration', 20, {
        include: [`test/${defaultInclude[0]}`],
        exclude: [...QUICK, ...ALONE, ...NIGHTLY, ...EXAMPLES, '**/node_modules/**'],
        globalSetup,
      }),
      project('integration-alone', 20, { include: ALONE, maxWorkers: 1, sequence: { groupOrder: 1 } }),
      project('nightly', 30, { include: NIGHTLY, globalSetup }),
      project('examples', 45, { include: EXAMPLES }),
    ],
  },
});
