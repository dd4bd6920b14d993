import type { Entry } from './journal.js';
import type { Observation } from './observation.js';

/** A journal's entries as they come. */
export class Recorder {
  readonly entries: Entry[] = [];
  private readonly startedAt = performance.now();
  private touchedAt = 0;
  private readonly listeners = new Set<(entry: Entry) => void>();

  get ms(): number {
    return Math.round(performance.now() - this.startedAt);
  }

  /** How long nothing has happened. */
  get quietMs(): number {
    return this.ms - this.touchedAt;
  }

  /** Notes a sign of life that is no entry. */
  touch(): undefined {
    this.touchedAt = this.ms;
  }

  add(observation: Observation): void {
    this.touch();
    this.addQuietly(observation);
  }

  /** For what is no sign of life, such as a timer that a waiting saga sets again and again. */
  addQuietly(observation: Observation): void {
    const entry = { ms: this.ms, ...observation };
    this.entries.push(entry);
    for (const listener of this.listeners) listener(entry);
  }

  /** The next entry that matches. */
  next(matches: (entry: Entry) => boolean): Promise<Entry> {
    return new Promise((resolve) => {
      const listener = (entry: Entry): void => {
        if (!matches(entry)) return;
        this.listeners.delete(listener);
        resolve(entry);
      };
      this.listeners.add(listener);
    });
  }
}
