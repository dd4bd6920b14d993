import type { Recorder } from '../../core/recorder.js';
import type { RunChange } from '../../core/trial-memo.js';
import type { RunRef } from '../../worker/rpc.js';

/** A saga may set timers for ever. */
const MOST_ON_RECORD = 100;

/** What a trial's workflows have said of their timers and their ends. */
export class LiveRuns {
  /** When each workflow's timers are due, on the trial's clock. */
  private readonly due = new Map<string, number[]>();
  private fired = 0;

  constructor(
    private readonly recorder: Recorder,
    private readonly clockMs: () => number,
  ) {}

  changed({ workflowId, workflowType }: RunRef, { timersMs, fired, end }: RunChange): void {
    const now = this.clockMs();
    this.due.set(
      workflowId,
      timersMs.map((ms) => now + ms),
    );
    for (let left = fired; left > 0 && this.fired++ < MOST_ON_RECORD; left--)
      this.recorder.addQuietly({ type: 'timer-fired' });
    if (end) this.recorder.addQuietly({ type: 'run-closed', workflow: workflowType, ...end });
  }

  timersWithin(ms: number): number {
    const end = this.clockMs() + ms;
    return [...this.due.values()].flat().filter((at) => at < end).length;
  }
}
