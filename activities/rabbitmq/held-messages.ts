/**
 * Lets messages that wait for a retry go together, in the order of their delivery. With a timer each, a later one
 * could be the first to reach an inbox, which with `joinMidway` would begin the subject there.
 */
export class HeldMessages {
  private readonly held: { position: number; resume: () => void }[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly intervalMs: number) {}

  get isEmpty(): boolean {
    return this.held.length === 0;
  }

  hold(position: number): Promise<void> {
    if (this.isEmpty) this.timer = setTimeout(() => this.release(), this.intervalMs);
    return new Promise((resume) => this.held.push({ position, resume }));
  }

  release(): void {
    clearTimeout(this.timer);
    for (const { resume } of this.held.splice(0).sort((a, b) => a.position - b.position)) resume();
  }
}
