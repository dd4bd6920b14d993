import { setTimeout as sleep } from 'node:timers/promises';
import type { SagaSample } from '../../core/experiment.js';
import { groupBy } from '../../core/group-by.js';
import { tokensIn } from '../../core/journal.js';
import { allUndos } from '../../core/steps.js';
import type { LiveTrial } from '../../trial/live-trial.js';
import type { TrialContext } from '../../trial/trial-context.js';

const EVERY_MS = 200;

function tally(words: string[]): string {
  return [...groupBy(words, (word) => word)]
    .map(([word, { length }]) => `${length} ${word}`)
    .sort()
    .join(', ');
}

/** Checks the worker's health while an experiment runs, and says how things stand. */
export class Monitor {
  readonly running = new Set<LiveTrial>();
  readonly ended: SagaSample[] = [];
  healthMs = 0;
  private breakers: string[] = [];
  private lagMs?: number;

  constructor(
    private readonly context: TrialContext,
    private readonly sagas: number,
  ) {}

  /** Resolves when all sagas have ended, or `stop` says so. */
  async watch(show: (lines: string[]) => void, stop: () => boolean): Promise<void> {
    const { engine, suite } = this.context;
    const repeat = async (work: () => Promise<void>): Promise<void> => {
      while (this.ended.length < this.sagas && !stop()) await Promise.all([work(), sleep(EVERY_MS)]);
    };
    await Promise.all([
      repeat(async () => {
        const askedAt = performance.now();
        this.breakers = await engine.withWorker(false, (worker) => worker.health());
        this.healthMs = Math.max(this.healthMs, Math.round(performance.now() - askedAt));
      }),
      repeat(async () => {
        this.lagMs = await suite.outboxLagMs();
        show(this.lines());
      }),
    ]);
  }

  private lines(): string[] {
    const undos = allUndos(this.context.suite.definition.steps);
    const running = [...this.running];
    const states = [
      ...Array<string>(this.sagas - running.length - this.ended.length).fill('waiting'),
      ...running.map(({ attempts }) =>
        attempts.some(({ at }) => undos.includes(at.activity)) ? 'compensating' : 'running',
      ),
      ...this.ended.map(({ outcome }) => outcome),
    ];
    const tokens = [
      ...running.map(({ recorder }) => tokensIn(recorder)),
      ...this.ended.map((saga) => saga.tokens),
    ];
    return [
      `sagas       ${tally(states)}`,
      `tokens      ${tokens.reduce((sum, each) => sum + each, 0).toLocaleString('en')}`,
      `breakers    ${tally(this.breakers) || 'none open'}`,
      ...(this.lagMs === undefined ? [] : [`outbox lag  ${Math.round(this.lagMs).toLocaleString('en')} ms`]),
    ];
  }
}
