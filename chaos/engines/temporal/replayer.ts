import { PassThrough } from 'node:stream';
import { Worker } from '@temporalio/worker';
import pLimit from 'p-limit';
import type { History } from '../../core/history.js';
import { inTime, within } from '../../core/wait.js';
import type { Suite } from '../../suite/suite.js';

/** A workflow task that never completed would be run anew rather than replayed, and here no activity can run. */
function completedPart({ events }: History): History {
  const completed = events!.findLastIndex((event) => event.workflowTaskCompletedEventAttributes);
  const unfinished = events!.findIndex(
    (event, index) => index > completed && event.workflowTaskScheduledEventAttributes,
  );
  return { events: completed < 0 ? [] : events!.slice(0, unfinished < 0 ? undefined : unfinished) };
}

const LONGEST_MS = 300_000;
const CLOSE_MS = 5000;

/** One long-lived replay worker, since starting one costs more than a hundred replays. */
export class Replayer {
  private readonly histories = new PassThrough({ objectMode: true });
  private readonly results: ReturnType<typeof Worker.runReplayHistories>;
  private readonly inTurn = pLimit(1);

  constructor(
    code: string,
    { dataConverter, sinks, plugins }: Suite['worker'] = {},
    private readonly debugMode = false,
  ) {
    // Replay defaults to debug mode, which runs workflows, and a hook on every promise, in this thread.
    const options = { workflowBundle: { code }, debugMode, dataConverter, sinks, plugins: plugins as never };
    this.results = Worker.runReplayHistories(options, this.histories);
  }

  /** Resolves to the error, if the history does not replay. */
  replay(workflowId: string, history: History): Promise<Error | undefined> {
    return this.inTurn(async () => {
      const part = completedPart(history);
      if (part.events!.length === 0) return undefined;
      this.histories.write({ workflowId, history: part });
      const replaying = this.results.next();
      // A debugger may hold it for any time.
      const next = await (this.debugMode
        ? replaying
        : inTime(LONGEST_MS, 'The replay of a history', replaying));
      const error = next.done ? undefined : next.value.error;
      // The SDK reports its thread's death as the workflow's failure, which would be a false alarm.
      if (next.done || /worker thread exited/i.test(error?.message ?? ''))
        throw new Error('The worker that replays histories has stopped', { cause: error });
      return error;
    });
  }

  async close(): Promise<void> {
    this.histories.end();
    // This queues behind a replay that hangs.
    await within(CLOSE_MS, this.results.return!());
  }
}
