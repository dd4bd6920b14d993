import type { Plan } from '../core/plan.js';
import type { Level } from '../core/report.js';
import type { PlanQueue } from './plan-queue.js';
import type { BatchOptions, Feed, TrialRunner } from './trial-runner.js';

export interface Limits {
  /** How many more trials may start. */
  trialsLeft: () => number;
  /** Time is up, or one finding was all that was asked for. */
  stop: () => boolean;
}

function progressOf(levels: Level[]): ReturnType<Feed['progress']> {
  const sum = (count: (level: Level) => number): number => levels.reduce((all, each) => all + count(each), 0);
  const total = sum(({ plans, filtered }) => plans - filtered);
  const title = levels.flatMap(({ name, notRun }) => (notRun > 0 ? name : [])).join(', and ');
  const [done, covers] = [total - sum(({ notRun }) => notRun), levels.some(({ covered }) => covered)];
  return { title: title || levels.at(-1)!.name, done, total, covers };
}

/** Runs the queue's plans until it has no more, or a limit is reached. */
export async function drain(
  queue: PlanQueue,
  runner: TrialRunner,
  levels: Level[],
  { trialsLeft, stop }: Limits,
  heard: () => void,
): Promise<void> {
  const options: BatchOptions = {
    stop,
    sharedBy: (plan) => queue.sharedBy(plan),
    reported: (trial, journal) => !queue.sharedBy(trial.plan) || queue.wentAsExpected(trial, journal),
    each(trial, journal) {
      queue.hear(trial, journal);
      heard();
    },
  };
  if (runner.drain && trialsLeft() === Infinity)
    await runner.drain({ next: () => queue.next(), progress: () => progressOf(levels) }, options);
  else
    while (!stop()) {
      const plans: Plan[] = [];
      for (let plan; plans.length < trialsLeft() && (plan = queue.next());) plans.push(plan);
      if (plans.length === 0) break;
      await runner.run(progressOf(levels).title, plans, options);
    }
  heard();
}
