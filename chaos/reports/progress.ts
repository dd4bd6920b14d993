import { printable } from '../core/printable.js';

const PIPED_EVERY_MS = 10_000;

/** On stderr: lines that rewrite themselves on a terminal, and a line now and then in a log. */
export class Progress {
  /** A run sets this, once it knows which secrets to hide. */
  mask = (text: string): string => text;
  private shownAt = performance.now();
  private lines = 1;

  say(message: string): void {
    this.clear();
    process.stderr.write(`${this.mask(message).split('\n').map(printable).join('\n')}\n`);
  }

  show(...status: string[]): void {
    if (process.stderr.isTTY) {
      this.clear();
      this.lines = status.length;
      process.stderr.write(
        status
          .map((line) => printable(this.mask(line)).slice(0, (process.stderr.columns || 80) - 1))
          .join('\n'),
      );
    } else if (performance.now() - this.shownAt >= PIPED_EVERY_MS) {
      this.shownAt = performance.now();
      this.say(printable(status.join('; ')).replace(/ +/g, ' '));
    }
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(`\r${'\x1b[A'.repeat(this.lines - 1)}\x1b[J`);
    this.lines = 1;
  }
}
