import { statfsSync } from 'node:fs';

/** Enough for the report, and for the trials that are under way. */
const LEAST_BYTES = 8_000_000;

/** On a full disk the servers stall without dying, and the report could no longer be written. */
export function diskIsFull(folders: string[], leastBytes = LEAST_BYTES): Error | undefined {
  const full = folders.find((folder) => {
    const { blocks, bavail, bsize } = statfsSync(folder);
    // Some network file systems report no size at all.
    return blocks > 0 && bavail * bsize < leastBytes;
  });
  return full === undefined
    ? undefined
    : new Error(`The disk that holds ${full} is full: under ${leastBytes / 1e6} MB are free`);
}
