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
  private readonly causes = new Set<string>();
  /** The first shared trial with each cause of a violation. */
  private readonly together = new Map<string, string>();

  constructor(private readonly seed: number) {}

  /** Asked once for each plan that is covered. */
  draws({ plan }: Due): boolean {
    const chance = hash('sha1', `${this.seed}/${planKey(plan)}`, 'buffer').readUInt32BE() / 2 ** 32;
    return chance < (++this.covered + 1) ** DECAY;
  }

  /** Hears of each trial that had one plan to itself. */
  see(trial: Trial): void {
    for (const doubt of doubtsOf(trial)) this.doubts.add(doubt);
    for (const cause of causesOf(trial)) this.causes.add(cause);
  }

  seeShared(trial: Trial): void {
    for (const cause of causesOf(trial)) this.together.set(cause, this.together.get(cause) ?? trial.id);
  }

  /** A search of this depth has no such plan, so this is no finding. It is a reason for a deeper one. */
  get brokenTogether(): string | undefined {
    const [cause, id] = [...this.together].find(([each]) => !this.causes.has(each)) ?? [];
    return (
      cause &&
      `Faults that pass singly broke ${cause.split('/')[0]} together, in ${id}. Look into that with --depth 2.`
    );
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
