import { HINDER_MS, hindering, toxicKind, transitMs } from './toxic-kind.js';

const DELAY_MS = 15;

export const slicer = toxicKind({
  name: 'slicer',
  description: 'The request or the reply arrives in many small pieces.',
  variants: hindering,
  // The delay, in microseconds, keeps the kernel from joining the slices again.
  toxic: { type: 'slicer', attributes: { average_size: 24, size_variation: 8, delay: 1000 * DELAY_MS } },
  symptom(ends) {
    const { bytes, chunks } = ends.to.received;
    if (chunks > ends.from.sent.chunks + 1) return `${bytes} bytes came in ${chunks} pieces`;
    // TLS joins the slices before the caller sees them, which leaves only their delays.
    const delaysMs = Math.min((bytes / 48) * DELAY_MS, 0.8 * HINDER_MS);
    return (
      bytes > 0 && transitMs(ends) >= delaysMs && `${bytes} bytes trickled in over ${transitMs(ends)} ms`
    );
  },
});
