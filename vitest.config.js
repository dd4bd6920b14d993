import { defineConfig } from 'vitest/config';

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
    maxWorkers: 2,
    projects: [
      project('default', ['test/{unit,library,harness}/**/*.test.ts'], 10),
      project('bugs', ['test/bugs/*.test.ts'], 30),
      project('sagas', ['test/sagas/*.test.ts'], 30),
      project('package', ['test/package/*.test.ts'], 30),
    ],
  },
});
