import type { CallKind } from '../fault-kind.js';
import { hindering, observe, streamOf, type Ends } from './toxic-kind.js';

const DELAY_MS = 300;

function closedLate({ from, to }: Ends): string | false {
  const lag = Math.round((to.closed?.at ?? -Infinity) - (from.closed?.at ?? Infinity));
  // A busy process notes its own close late, which shortens the lag.
  return lag >= DELAY_MS / 2 && `the close arrived ${lag} ms late`;
}

/** An end that hangs up by itself never sees the close. `fetch` does so after a `DELETE` with a body. */
const didNotWait = ({ to }: Ends): boolean => to.closed?.by === 'self';

export const slowClose: CallKind = {
  name: 'slow-close',
  description: 'The call succeeds, but its connection is slow to close.',
  target: 'call',
  variants: hindering,
  async inject(context) {
    const connection = await context.connection();
    await connection.link.addToxic(streamOf(context), {
      type: 'slow_close',
      attributes: { delay: DELAY_MS },
    });
    if (context.fault.side === 'reply') {
      connection.leaveOpen();
      context.later(() => connection.ended.then(() => connection.link.tap.hangUp()));
    }
    observe(context, connection, closedLate, didNotWait);
  },
};
