import { gzipSync } from 'node:zlib';
import type { Trial } from '../../core/trial.js';
import type { TrialDetail } from '../trial-detail.js';
import { CHUNK } from './page-data.js';

const MOST_TRIALS = 10_000;
const MOST_BYTES = 20_000_000;

/**
 * Trials are much alike, so their details compress well together, and the browser unpacks only the chunk that
 * it is asked for. The trials past the limits are left out, so give the worst first.
 */
export function packDetails(trials: Trial[], detailOf: (trial: Trial) => TrialDetail | undefined): string[] {
  const chunks: string[] = [];
  let bytes = 0;
  for (let first = 0; first < Math.min(trials.length, MOST_TRIALS) && bytes < MOST_BYTES; first += CHUNK) {
    const chunk = gzipSync(JSON.stringify(trials.slice(first, first + CHUNK).map(detailOf))).toString(
      'base64',
    );
    chunks.push(chunk);
    bytes += chunk.length;
  }
  return chunks;
}
