import type { CallKind } from '../fault-kind.js';
import { breaking, lostReply, observe, streamOf } from './toxic-kind.js';

const REQUEST_BYTES = 24;

export const limitData: CallKind = {
  name: 'limit-data',
  description: 'The connection closes partway through the request or the reply.',
  target: 'call',
  variants: (place) => breaking(place, ['http']),
  unknownOutcome: lostReply,
  async inject(context) {
    const connection = await context.connection();
    const limit = async (bytes: number): Promise<void> =>
      void (await connection.link.addToxic(streamOf(context), { type: 'limit_data', attributes: { bytes } }));

    if (context.fault.side === 'request') await limit(REQUEST_BYTES);
    // Cutting the reply just short of its end gives the caller a good status with a broken body.
    else
      connection.link.tap.beforeReply = (bytes) =>
        new Promise((go) => context.later(() => limit(bytes - 1).finally(go)));

    observe(context, connection, ({ from, to, caller }) => {
      const cut = to.received.bytes < from.sent.bytes && caller.closed?.by === 'peer';
      return cut && `${to.received.bytes} of ${from.sent.bytes} bytes arrived`;
    });
  },
};
