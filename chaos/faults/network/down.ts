import { onceAndOutage, type FaultKind } from '../fault-kind.js';
import { observe } from './toxic-kind.js';

export const down: FaultKind = {
  name: 'down',
  variants: (place) => (place.type === 'http' ? onceAndOutage(place, {}) : []),
  async strike(hit) {
    const wire = await hit.link();
    await wire.link.disable();
    observe(hit, wire, ({ caller, service }) => {
      // Behind Docker's port forwarding, the connection is accepted and then dropped.
      const refused = caller.closed?.by === 'peer' && service.received.bytes === 0;
      return refused && `the caller got ${caller.closed?.code ?? 'a close'}`;
    });
  },
};
