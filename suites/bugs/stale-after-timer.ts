import { defineSuite } from '../../chaos/index.js';
import { serviceSuite } from './services/service-suite.js';

// The address is read a month before the parcel is sent to it.
export default defineSuite({
  ...serviceSuite('preorderToOldAddress', ['charge', 'ship']),
  changes: { 'the customer moves': (trial, { addresses }) => addresses.set(trial, '9 Hill Road') },
  invariants: {
    current({ trial, changes, world: { addresses, parcels } }) {
      const [sentTo, address] = [parcels.get(trial), addresses.get(trial)];
      const movedFirst = changes.some(({ before }) => before.includes('ship'));
      if (movedFirst && sentTo && sentTo !== address)
        return `the parcel went to ${sentTo}, and not to ${address}`;
    },
  },
});
