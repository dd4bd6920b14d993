import { hindering, toxicKind } from './toxic-kind.js';

export const slicer = toxicKind({
  name: 'slicer',
  variants: hindering,
  // The delay, in microseconds, keeps the kernel from joining the slices again.
  toxic: { type: 'slicer', attributes: { average_size: 24, size_variation: 8, delay: 15_000 } },
  symptom: ({ from, to }) =>
    to.received.chunks > from.sent.chunks + 1 &&
    `${to.received.bytes} bytes came in ${to.received.chunks} pieces`,
});
