import { resolve } from 'node:path';
import { tutorialProject } from '../support/project.ts';

/** Sagas written without the library, and the findings of each one's flawed form. */
export const FOUND = {
  trip: ['trip/atomic/unfinished-step', 'trip/once/chargecard'],
  subscription: ['subscription/atomic/cancelled'],
  provision: ['provision/atomic/unfinished-step'],
  transfer: ['transfer/once/debit'],
};

/** The suites' files, and the environment that selects their flawed or corrected forms. */
export function sagaSuites(folder, flawed) {
  return {
    env: { FLAWED: flawed ? '1' : '' },
    files: {
      trip: resolve(tutorialProject(folder, { fixed: !flawed }), 'trip.suite.ts'),
      subscription: resolve('test/sagas/subscription/subscription.suite.cjs'),
      provision: resolve('test/sagas/provision/provision.suite.ts'),
      transfer: resolve('test/sagas/transfer/transfer.suite.ts'),
    },
  };
}
