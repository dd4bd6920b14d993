import { setImmediate } from 'node:timers/promises';
import { entriesOf } from '../../core/journal.js';
import type { Recorder } from '../../core/recorder.js';
import type { Held, Hold } from '../../faults/contexts.js';

/** With no progress for this long, what still runs is taken to be waiting for what is held. */
const BLOCKED_MS = 8000;

export interface HoldOptions extends Hold {
  /** It ends ahead of the holds that are already there. */
  first?: boolean;
}

interface Entry extends HoldOptions {
  timers(): number;
  release(idle: boolean): void;
}

export interface HoldsOptions {
  recorder: Recorder;
  timersPassed(): number;
  /** How long the workflow has until its own time-out. */
  leftMs(): number;
  /** Whether a service may be about to send a message. */
  expectsMessage(): boolean;
}

/** What a trial holds back. Each time that the saga can do nothing more, one hold ends or a timer fires. */
export class Holds {
  private readonly holds: Entry[] = [];
  private over = false;

  constructor(private readonly options: HoldsOptions) {}

  get any(): boolean {
    return this.holds.length > 0;
  }

  add(options: HoldOptions = {}): Promise<Held> {
    if (this.over) return Promise.resolve({ idle: false, timers: 0 });
    const { recorder } = this.options;
    const fired = (): number => entriesOf(recorder, 'timer-fired').length;
    const before = { fired: fired(), passed: this.options.timersPassed() };
    // A short timer fires by itself, and the engine need not hear of that.
    const timers = (): number =>
      Math.max(fired() - before.fired, this.options.timersPassed() - before.passed);
    const progress = (): number =>
      timers() + entriesOf(recorder, 'attempt-started').filter(({ at }) => at.attempt === 1).length;

    return new Promise((resolve) => {
      let last = progress();
      const watchdog = setInterval(
        () => (last === progress() ? release(false) : (last = progress())),
        BLOCKED_MS,
      );
      const release = (idle: boolean): void => {
        if (!this.holds.includes(entry)) return;
        clearInterval(watchdog);
        this.holds.splice(this.holds.indexOf(entry), 1);
        recorder.touch();
        resolve({ idle, timers: timers() });
      };
      const entry: Entry = { ...options, timers, release };
      this.holds[options.first ? 'unshift' : 'push'](entry);
      void options.unless?.then(() => release(false));
    });
  }

  /** The saga is idle. Resolves to `false` if all holds are to outlast its next timer. */
  async move(timerMs: number | undefined): Promise<boolean> {
    const mayFire = timerMs !== undefined && timerMs < this.options.leftMs();
    const next = this.holds.find((hold) => !(mayFire && hold.outlasts?.(timerMs, hold.timers())));
    if (!next) return !this.any;
    if (next.listens && this.options.expectsMessage()) return true;
    next.release(true);
    // What was held is under way before the engine looks again.
    await setImmediate();
    return true;
  }

  releaseAll(): void {
    this.over = true;
    for (const hold of [...this.holds]) hold.release(false);
  }
}
