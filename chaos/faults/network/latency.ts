import type { CallKind } from '../fault-kind.js';
import { hindering, observe, streamOf, toxicKind, transitMs } from './toxic-kind.js';

const attributes = { latency: 250, jitter: 100 };
/** Toxiproxy's clock and ours are read at slightly different moments. */
const SLACK_MS = 5;

const usual = toxicKind({
  name: 'latency',
  description: 'The request or the reply is delayed on the network.',
  variants: hindering,
  toxic: { type: 'latency', attributes },
  symptom: (ends) =>
    transitMs(ends) >= attributes.latency - attributes.jitter && `it took ${transitMs(ends)} ms`,
});

/** With `ms`, it may outlast the caller's patience. */
export const latency: CallKind = {
  ...usual,
  async inject(context) {
    const { ms } = context.fault;
    if (!ms) return usual.inject(context);
    const connection = await context.connection();
    await connection.link.addToxic(streamOf(context), {
      type: 'latency',
      attributes: { latency: ms, jitter: 0 },
    });
    observe(context, connection, (ends) => {
      if (transitMs(ends) >= ms - SLACK_MS) return `it took ${transitMs(ends)} ms`;
      return ends.from.sent.bytes > 0 && ends.caller.received.bytes === 0 && 'the caller hung up first';
    });
  },
};
