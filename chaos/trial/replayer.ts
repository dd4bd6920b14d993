import { PassThrough } from 'node:stream';
import type { WorkflowHandle } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import pLimit from 'p-limit';

export type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;

/** One long-lived replay worker, since starting one costs more than a hundred replays. */
export class Replayer {
  private readonly histories = new PassThrough({ objectMode: true });
  private readonly results: ReturnType<typeof Worker.runReplayHistories>;
  private readonly inTurn = pLimit(1);

  constructor(code: string) {
    // Replay defaults to debug mode, which runs workflows, and a hook on every promise, in this thread.
    const options = { workflowBundle: { code }, debugMode: false };
    this.results = Worker.runReplayHistories(options, this.histories);
  }

  /** Resolves to the error, if the history does not replay. */
  replay(workflowId: string, history: History): Promise<Error | undefined> {
    return this.inTurn(async () => {
      this.histories.write({ workflowId, history });
      const next = await this.results.next();
      if (next.done) throw new Error('The replay worker has stopped');
      return next.value.error;
    });
  }

  async close(): Promise<void> {
    this.histories.end();
    await this.results.return?.();
  }
}
