import { planKey } from '../core/plan.js';
import type { Random } from '../core/random.js';
import type { Trial } from '../core/trial.js';
import type { Candidate } from './candidates.js';

export const SAMPLE = 'a random sample of deeper plans';
const WAVE = 50;

/** Up to `count` plans by their keys, each a random parent with one more fault. */
export function drawWave(
  count: number,
  random: Random,
  parents: Trial[],
  childrenOf: (parent: Trial) => Candidate[],
  isNew: (candidate: Candidate) => boolean,
): Map<string, Candidate> {
  const wave = new Map<string, Candidate>();
  for (let draws = 0; draws < 10 * WAVE && wave.size < Math.min(count, WAVE); draws++) {
    const parent = random.pick(parents);
    const drawn = parent && random.pick(childrenOf(parent));
    if (drawn && isNew(drawn)) wave.set(planKey(drawn.plan), { ...drawn, from: undefined });
  }
  return wave;
}
