// A bundled suite whose agents ask the server at MODEL_URL. The invariants judge each of its sagas.
import { z } from 'zod';
import lead from '../../dist/suites/lead.js';
import order from '../../dist/suites/order.js';

const { SUITE, STREAM, MODEL_URL, MODEL_NAME, MODEL_API_KEY } = process.env;

const suite = { order, lead }[SUITE];

const sent = z.object({
  team: z.enum(['sales', 'marketing']),
  score: z.number().min(0).max(1),
  contact: z.object({ email: z.literal('buyer@engines.example') }),
});
const valid = ({ step, detail }) =>
  step === 'notify.send'
    ? sent.safeParse(JSON.parse(detail)).success
    : detail === (step === 'ship.label' ? undefined : '1,999');

export default {
  ...suite,
  hosts: [new URL(MODEL_URL).hostname],
  patienceMs: 300_000,
  async setup(servers) {
    const world = await suite.setup(servers);
    const model = {
      baseUrl: MODEL_URL,
      name: MODEL_NAME,
      apiKey: MODEL_API_KEY,
      stream: STREAM === 'true',
    };
    return { ...world, config: { ...world.config, models: { default: model } } };
  },
  invariants: {
    ...suite.invariants,
    'valid rows': ({ effects }) => (effects.every(valid) ? undefined : JSON.stringify(effects)),
  },
  experiments: { real: { sagas: 10, atOnce: 1, faults: [], thresholds: {} } },
};
