import type { WorkflowExecutionDescription } from '@temporalio/client';
import { msToNumber, type Duration } from '@temporalio/common';
import type { StartOptions } from '../../suite/suite.js';

const msOf = (duration?: Duration): number => (duration ? msToNumber(duration) : Infinity);

/** The server does not know of skipped time, so the harness keeps count of the time-outs that a suite starts with. */
export class WorkflowTimeouts {
  private readonly executionMs: number;
  private readonly runMs: number;
  private run?: { id: string; savedMs: number };

  constructor({ workflowExecutionTimeout, workflowRunTimeout, retry }: StartOptions = {}) {
    this.executionMs = msOf(workflowExecutionTimeout);
    // Only the server can start the run that would follow.
    this.runMs = retry ? Infinity : msOf(workflowRunTimeout);
  }

  /** To be asked before each skip. `elapsedMs` is the trial's real time, and `savedMs` what was skipped. */
  leftMs({ runId, startTime }: WorkflowExecutionDescription, elapsedMs: number, savedMs: number): number {
    if (this.run?.id !== runId) this.run = { id: runId, savedMs };
    const ranMs = Date.now() - startTime.getTime() + savedMs - this.run.savedMs;
    return Math.min(this.executionMs - elapsedMs - savedMs, this.runMs - ranMs);
  }
}
