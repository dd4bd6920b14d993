import type { FaultKind } from '../fault-kind.js';

/** Its points are those of the earlier code, so `search/deploys.ts` makes its plans, and `trial/live-deploy.ts` lands it. */
export const deploy: FaultKind = {
  name: 'deploy',
  description: 'The saga starts on the code that --deploy-from names, and goes on with the working tree.',
  target: 'deploy',
  variants: () => [],
};
