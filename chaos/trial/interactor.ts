import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowHandle } from '@temporalio/client';
import type { RunningSuite } from '../suite/running-suite.js';

/** If `interact` waits this long outside `until`, it is taken to be waiting for the workflow. */
const BLOCKED_MS = 5000;

/** Runs the suite's `interact` beside a saga, and keeps the clock from skipping past its next move. */
export class Interactor {
  /** Under a fault that is normal: the workflow may be gone, or an update may fail. */
  error?: unknown;
  done = false;
  private stopped = false;
  private check?: () => Promise<boolean>;
  private awaitsIdle?: () => void;
  private movedAt = performance.now();

  constructor({ definition, world }: RunningSuite, workflow: WorkflowHandle) {
    const until = async (given: () => unknown): Promise<void> => {
      // A query fails while its worker is down, or before its handler is set.
      this.check = () =>
        Promise.resolve()
          .then(given)
          .then(Boolean, () => false);
      while (!(await this.check())) await (this.stopped ? new Promise(() => {}) : sleep(100));
      this.check = undefined;
      this.movedAt = performance.now();
    };
    const idle = (): Promise<void> => new Promise((resolve) => (this.awaitsIdle = resolve));
    void Promise.resolve()
      .then(() => definition.interact?.(workflow, { trial: workflow.workflowId, world, until, idle }))
      .catch((error: unknown) => (this.error = error))
      .finally(() => (this.done = true));
  }

  /** Asked when the workflow is idle. */
  async isWaiting(): Promise<boolean> {
    const { check, awaitsIdle } = this;
    if (awaitsIdle) {
      this.awaitsIdle = undefined;
      this.wake();
      awaitsIdle();
      return false;
    }
    if (check) return !(await check()) && check === this.check;
    return this.done || performance.now() - this.movedAt > BLOCKED_MS;
  }

  /** A message that was held has kept it from its next move. */
  wake(): void {
    this.movedAt = performance.now();
  }

  stop(): void {
    this.stopped = true;
  }
}
