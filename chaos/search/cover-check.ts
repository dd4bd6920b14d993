import { hash } from 'node:crypto';
import { planKey } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { isDecided } from '../core/verdict.js';
import type { Cover, Due } from './due.js';

/** The chance that the nth covered plan is drawn is n to this power: about 11 of 100, 33 of 3,000, and 200 of a million. */
const DECAY = -0.7;

const causesOf = ({ violations }: Trial): string[] =>
  violations.flatMap(({ invariant, cause, followsFrom }) => (followsFrom ? [] : `${invariant}/${cause}`));

const doubtsOf = ({ doubts = [] }: Trial): string[] => doubts.map(({ topic, about }) => `${topic} ${about}`);

/** Runs some covered plans for real, since an activity may keep state that no journal shows. */
export class CoverCheck {
  private covered = 0;
  private readonly doubts = new Set<string>();

  constructor(private readonly seed: number) {}

  /** Asked once for each plan that is covered. */
  draws({ plan }: Due): boolean {
    const chance = hash('sha1', `${this.seed}/${planKey(plan)}`, 'buffer').readUInt32BE() / 2 ** 32;
    return chance < (++this.covered + 1) ** DECAY;
  }

  /** Hears of each trial that had one plan to itself. */
  see(trial: Trial): void {
    for (const doubt of doubtsOf(trial)) this.doubts.add(doubt);
  }

  hasNewDoubt(trial: Trial): boolean {
    return doubtsOf(trial).some((doubt) => !this.doubts.has(doubt));
  }

  /** What a plan's own trial shows, and the trial that stood for it did not. */
  mismatch(own: Trial, { trial, outcome }: Cover): string | undefined {
    if (!isDecided(own)) return undefined;
    const cause = causesOf(own).find((each) => !causesOf(trial).includes(each));
    if (cause) return `broke ${cause.split('/')[0]}`;
    if (this.hasNewDoubt(own)) return 'raised a question';
    return own.outcome === outcome || own.raced ? undefined : `ended as "${own.outcome}"`;
  }
}
