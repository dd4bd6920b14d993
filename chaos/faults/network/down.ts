import { onceAndOutage, type CallKind } from '../fault-kind.js';
import { observe } from './toxic-kind.js';

export const down: CallKind = {
  name: 'down',
  description: 'The service refuses the connection.',
  target: 'call',
  variants: (place) => (place.type === 'http' ? onceAndOutage(place, {}) : []),
  async inject(context) {
    const connection = await context.link();
    await connection.link.disable();
    observe(context, connection, ({ caller, service }) => {
      // Behind Docker's port forwarding, the connection is accepted and then dropped.
      const refused = caller.closed?.by === 'peer' && service.received.bytes === 0;
      return refused && `the caller got ${caller.closed?.code ?? 'a close'}`;
    });
  },
};
