import type { Scheduler } from './activity.js';
import { LocalActivity } from './local-activity.js';
import type { Job, ScheduleLocalActivity } from './messages.js';
import type { TrialServer } from './trial-server.js';

/** A run's local activities that are under way, by their sequence numbers. */
export class LocalActivities {
  readonly running = new Map<number, LocalActivity>();

  constructor(
    private readonly server: TrialServer,
    private readonly scheduler: Scheduler,
    private readonly onResult: (job: Job) => void,
  ) {}

  /** Starts those that the workflow waits for, and lets go of all others. */
  keepTo(wanted: ScheduleLocalActivity[]): void {
    for (const [seq, activity] of this.running) {
      if (wanted.some((command) => command.seq === seq)) continue;
      activity.drop();
      this.running.delete(seq);
    }
    for (const command of wanted.filter(({ seq }) => !this.running.has(seq!))) {
      const seq = command.seq!;
      const activity = new LocalActivity(this.server, this.scheduler, command, (result) => {
        this.running.delete(seq);
        this.onResult({ resolveActivity: { seq, isLocal: true, result } });
      });
      this.running.set(seq, activity);
    }
  }

  /** Returns whether it had started. With `tell`, its code hears of it. */
  readonly cancel = (seq: number, tell: boolean): boolean => {
    const activity = this.running.get(seq);
    if (tell) activity?.requestCancel();
    return activity !== undefined;
  };
}
