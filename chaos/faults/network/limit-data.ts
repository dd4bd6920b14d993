import type { FaultKind } from '../fault-kind.js';
import { breaking, lostReply, observe, streamOf } from './toxic-kind.js';

const REQUEST_BYTES = 24;

export const limitData: FaultKind = {
  name: 'limit-data',
  variants: (place) => breaking(place, ['http']),
  unknownOutcome: lostReply,
  async strike(hit) {
    const wire = await hit.wire();
    const limit = async (bytes: number): Promise<void> =>
      void (await wire.link.addToxic(streamOf(hit), { type: 'limit_data', attributes: { bytes } }));

    if (hit.fault.side === 'request') await limit(REQUEST_BYTES);
    // Cutting the reply just short of its end gives the caller a good status with a broken body.
    else
      wire.link.tap.beforeReply = (bytes) =>
        new Promise((go) => hit.later(() => limit(bytes - 1).finally(go)));

    observe(hit, wire, ({ from, to, caller }) => {
      const cut = to.received.bytes < from.sent.bytes && caller.closed?.by === 'peer';
      return cut && `${to.received.bytes} of ${from.sent.bytes} bytes arrived`;
    });
  },
};
