import { explain } from '../core/errors.js';
import { within } from '../core/wait.js';

/** A clean-up that talks to a dead server must not keep the others from running. */
const EACH_MS = 6000;

/** Work for the end of a run, done in reverse order. */
export class CleanUps {
  private readonly pending: (() => unknown)[] = [];

  constructor(private readonly log: (line: string) => void) {}

  readonly add = (cleanUp: () => unknown): void => void this.pending.push(cleanUp);

  /** Pass the result to `run` to undo only what was added since. */
  mark(): number {
    return this.pending.length;
  }

  /** Past `until`, each is started but hardly waited for. */
  async run(mark = 0, until = Infinity): Promise<void> {
    while (this.pending.length > mark) {
      const cleaning = Promise.resolve().then(this.pending.pop());
      await within(Math.max(100, Math.min(EACH_MS, until - performance.now())), cleaning).catch(
        (error: unknown) => this.log(`A clean-up failed: ${explain(error)}`),
      );
    }
  }
}
