// Keeps init from going on in silence, or without end.
import { UsageError } from '../core/errors.js';
import { entriesOf } from '../core/journal.js';
import { sameAttempt } from '../core/plan.js';
import { inWords } from '../core/printable.js';
import type { Recorder } from '../core/recorder.js';
import { unique } from '../core/unique.js';

const SAY_MS = 30_000;
const MOST_MINUTES = 6;

function unendedIn(recorder: Recorder): string[] {
  const ends = entriesOf(recorder, 'attempt-ended');
  return entriesOf(recorder, 'attempt-started').flatMap(({ at }) =>
    ends.some((end) => sameAttempt(end.at, at)) ? [] : at.activity,
  );
}

const retriedIn = (recorder: Recorder): string[] =>
  entriesOf(recorder, 'attempt-started').flatMap(({ at }) => (at.attempt > 1 ? at.activity : []));

/** Times the trials that init runs on one start of the worker. */
export class Pace {
  private readonly all: Recorder[] = [];
  private readonly running = new Set<Recorder>();
  private readonly timer: NodeJS.Timeout;
  private ms = 0;

  constructor(say: (text: string) => void) {
    this.timer = setInterval(() => {
      this.ms += SAY_MS;
      if (!this.isOver) return say(this.standing());
      for (const recorder of this.running) recorder.add({ type: 'disturbed', reason: 'init gave up' });
    }, SAY_MS);
  }

  /** `work` has to hand its trial's recorder to `watch`. Throws once the time is up. */
  async trial<T>(work: (watch: (recorder: Recorder) => void) => Promise<T>): Promise<T> {
    let own: Recorder | undefined;
    const result = await work((recorder) => {
      this.all.push((own = recorder));
      this.running.add(recorder);
    }).finally(() => this.running.delete(own!));
    if (this.isOver) throw new UsageError(`init gave up after ${MOST_MINUTES} minutes. ${this.standing()}`);
    return result;
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private get isOver(): boolean {
    return this.ms >= MOST_MINUTES * 60_000;
  }

  private standing(): string {
    const waitedFor = unique([...this.running].flatMap(unendedIn));
    const retried = unique(this.all.flatMap(retriedIn));
    return [
      `Trials so far: ${this.all.length}.`,
      ...(waitedFor.length > 0 ? [`Waiting for ${inWords(waitedFor)}.`] : []),
      ...(retried.length > 0 ? [`Temporal had to retry ${inWords(retried)}.`] : []),
    ].join(' ');
  }
}
