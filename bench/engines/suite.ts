import { fileURLToPath } from 'node:url';
import { CancelledFailure } from '@temporalio/common';
import type { InjectedSinks } from '@temporalio/worker';
import { defineSuite } from '../../chaos/index.js';
import { activities, ACTIVITY_NAMES } from './activities.js';
import type { Program } from './program.js';
import { writeLine } from './trace-file.js';
import type { TraceSinks } from './trace.js';

const sinks: InjectedSinks<TraceSinks> = {
  trace: {
    line: { fn: ({ workflowId }, section, index, text) => writeLine(workflowId, section, index, text) },
  },
};

export default defineSuite({
  workflowsPath: './workflows.js',
  workflow: 'interpret',
  activities,
  steps: Object.fromEntries(ACTIVITY_NAMES.map((name) => [name, null])),
  // `withPrograms` puts the generated programs in its place.
  input: () => [{ steps: [] } satisfies Program],
  // A name of its own for each way to end, whatever the name claims.
  outcome: ({ error }) =>
    !error ? 'completed' : error instanceof CancelledFailure ? 'compensated' : 'failed',
  worker: {
    sinks,
    interceptors: { workflowModules: [fileURLToPath(new URL('record-commands.js', import.meta.url))] },
  },
  patienceMs: 20_000,
});
