import { HINDER_MS, hindering, toxicKind, transitMs } from './toxic-kind.js';

/** In KB/s, which is bytes per millisecond. */
const RATE = 2;

export const bandwidth = toxicKind({
  name: 'bandwidth',
  description: 'The request or the reply crawls through a very slow connection.',
  variants: hindering,
  toxic: { type: 'bandwidth', attributes: { rate: RATE } },
  symptom(ends) {
    const { bytes } = ends.to.received;
    return (
      bytes > 0 &&
      transitMs(ends) >= 0.8 * Math.min(bytes / RATE, HINDER_MS) &&
      `${bytes} bytes took ${transitMs(ends)} ms`
    );
  },
});
