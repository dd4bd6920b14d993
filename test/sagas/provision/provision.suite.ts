import { fileURLToPath } from 'node:url';
import { defineSuite } from 'saga-chaos/harness';
import { listen } from '../../support/listen.ts';
import { createActivities, requireTenant } from './src/activities.ts';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const STEPS = { databases: 'createDatabase', buckets: 'createBucket' };

export default defineSuite({
  workflowsPath: 'src/workflows.ts',
  workflow: 'provision',
  activities: ({ config }) => createActivities(config),
  worker: {
    dataConverter: { payloadConverterPath: here('src/lib/converter.cjs') },
    interceptors: { workflowModules: [here('src/interceptors.ts')], activity: [requireTenant] },
  },
  inputs: { site: { args: (trial) => [trial, Boolean(process.env.FLAWED)], outcome: 'completed' } },
  outcome: ({ error }) => (error ? 'compensated' : 'completed'),
  steps: { createDatabase: 'dropDatabase', createBucket: 'deleteBucket' },
  checks: { 'compensation-order': true },
  async setup() {
    const log = [];
    const { url, ca } = await listen({ secure: true }, ({ method, url }, response) => {
      const [, kind, site] = url.split('/');
      const last = log.findLast((row) => row.site === site && row.step === STEPS[kind])?.type;
      const deleted = last && last !== 'done';
      const type = method === 'PUT' ? 'done' : last ? 'undone' : 'nothing-to-undo';
      if (!deleted && type !== last) log.push({ site, step: STEPS[kind], type });
      response.writeHead(method === 'PUT' && deleted ? 410 : 200).end('{}');
    });
    return { log, config: { url, ca } };
  },
  effects: (trial, { log }) => log.filter(({ site }) => site === trial),
});
