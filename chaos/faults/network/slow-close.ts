import type { FaultKind } from '../fault-kind.js';
import { hindering, observe, streamOf } from './toxic-kind.js';

const DELAY_MS = 300;

export const slowClose: FaultKind = {
  name: 'slow-close',
  variants: hindering,
  async strike(hit) {
    const wire = await hit.wire();
    await wire.link.addToxic(streamOf(hit), { type: 'slow_close', attributes: { delay: DELAY_MS } });
    if (hit.fault.side === 'reply') {
      wire.leaveOpen();
      hit.later(() => wire.ended.then(() => wire.link.tap.hangUp()));
    }
    observe(hit, wire, ({ from, to }) => {
      const lag = Math.round((to.closed?.at ?? -Infinity) - (from.closed?.at ?? Infinity));
      // A busy process notes its own close late, which shortens the lag.
      return lag >= DELAY_MS / 2 && `the close arrived ${lag} ms late`;
    });
  },
};
