import { printable } from './printable.js';

const PIPED_EVERY_MS = 10_000;

/** On stderr: one line that rewrites itself on a terminal, and a line now and then in a log. */
export class Progress {
  private shownAt = performance.now();

  say(message: string): void {
    this.clear();
    process.stderr.write(`${message}\n`);
  }

  show(status: string): void {
    if (process.stderr.isTTY) {
      this.clear();
      process.stderr.write(printable(status).slice(0, (process.stderr.columns || 80) - 1));
    } else if (performance.now() - this.shownAt >= PIPED_EVERY_MS) {
      this.shownAt = performance.now();
      this.say(printable(status));
    }
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  }
}
