import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

// With no earlier run to go by, Vitest would start the largest files first, and these small, slow ones last.
class SlowFirst extends BaseSequencer {
  sort(files) {
    const rank = ({ moduleId }) => Number(moduleId.includes('/harness/'));
    return files.toSorted((a, b) => rank(b) - rank(a));
  }
}

// The limits only catch a hang: no test passes or fails by how fast the machine is.
const project = (name, include, minutes) => ({
  test: {
    name,
    include,
    maxConcurrency: 3,
    testTimeout: minutes * 60_000,
    hookTimeout: minutes * 60_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // The compiled code runs as it is, as it does for users.
    server: { deps: { external: [/\/dist\//] } },
  },
});

export default defineConfig({
  test: {
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    projects: [
      project('default', ['test/{unit,library,harness}/**/*.test.ts'], 20),
      project('operations', ['test/{operations,install}/*.test.ts'], 20),
      project('engines', ['test/engines/*.test.ts'], 20),
      project('verdicts', ['test/verdicts/*.test.ts'], 20),
      project('flaws', ['test/flaws/*.test.ts'], 20),
      project('browser', ['test/browser/*.test.ts'], 10),
      project('brokers', ['test/brokers/*.test.ts'], 10),
      project('bugs', ['test/bugs/*.test.ts'], 30),
      project('sagas', ['test/sagas/*.test.ts'], 30),
      project('model', ['test/model/*.test.ts'], 120),
      project('examples', ['test/examples/*.test.ts'], 45),
      project('package', ['test/package/*.test.ts'], 30),
    ],
  },
});
