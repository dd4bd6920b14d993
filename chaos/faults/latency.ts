import { hindering, toxicKind, transitMs } from './toxic-kind.js';

const attributes = { latency: 250, jitter: 100 };

export const latency = toxicKind({
  name: 'latency',
  variants: hindering,
  toxic: { type: 'latency', attributes },
  symptom: (ends) =>
    transitMs(ends) >= attributes.latency - attributes.jitter && `it took ${transitMs(ends)} ms`,
});
