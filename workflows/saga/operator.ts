import {
  condition,
  defineQuery,
  defineUpdate,
  log,
  setCurrentDetails,
  setHandler,
} from '@temporalio/workflow';
import { write } from './record.js';
import type { SagaIdentity } from './record.js';
import type { LeftStep } from './result.js';

export type Resolution = 'retry' | 'dismiss';

export interface SagaStatus {
  status: 'running' | 'compensating' | 'needs-attention' | 'ended';
  left: LeftStep[];
  /** The approvals that it is waiting for, if there are any. */
  awaiting?: string[];
}

export const sagaStatus = defineQuery<SagaStatus>('sagaStatus');

/** An operator's answer to a saga that needs attention. */
export const resolveSaga = defineUpdate<void, [Resolution]>('resolveSaga');

/** The saga as an operator sees and steers it. */
export class Operator {
  status: SagaStatus['status'] = 'running';
  readonly awaiting = new Set<string>();
  /** What an operator has given up on so far. The record keeps it. */
  readonly dismissed: LeftStep[] = [];
  private left: LeftStep[] = [];
  private resolution?: Resolution;

  constructor(private readonly saga: SagaIdentity) {
    setHandler(sagaStatus, () => ({
      status: this.status,
      left: this.left,
      ...(this.awaiting.size > 0 && { awaiting: [...this.awaiting] }),
    }));
    setHandler(resolveSaga, (resolution) => void (this.resolution = resolution), {
      validator: (resolution) => {
        if (resolution !== 'retry' && resolution !== 'dismiss') {
          throw new Error(`Expected "retry" or "dismiss", got ${JSON.stringify(resolution)}`);
        }
        if (this.status !== 'needs-attention' || this.resolution) {
          throw new Error('This saga does not need attention');
        }
      },
    });
  }

  /** Waits for an operator. A dismissal closes the saga, unless it `goesOn` without those steps. */
  async park(left: LeftStep[], { goesOn = false } = {}): Promise<Resolution> {
    const before = this.status;
    this.status = 'needs-attention';
    this.left = left;
    log.warn('Saga needs attention', { saga: this.saga.name, left });
    setCurrentDetails(
      '**Needs attention.** Query `sagaStatus`, then send `resolveSaga` "retry" or "dismiss".',
    );
    await write((record) => record.markSaga(this.saga, 'needs-attention', left));
    await condition(() => this.resolution !== undefined);

    const resolution = this.resolution!;
    this.resolution = undefined;
    this.status = before;
    setCurrentDetails('');
    if (resolution === 'dismiss') this.dismissed.push(...left);
    this.left = this.dismissed;
    await this.mark(resolution === 'retry' || goesOn ? 'open' : 'closed');
    return resolution;
  }

  mark(status: 'open' | 'closed'): Promise<void> {
    return write((record) => record.markSaga(this.saga, status, this.dismissed));
  }

  /** Attempts the tasks, and parks with those that were refused. Returns what an operator dismissed. */
  async insist<Task extends { step: string }>(
    tasks: Task[],
    attempt: (tasks: Task[]) => Promise<LeftStep[]>,
    options?: { goesOn: boolean },
  ): Promise<LeftStep[]> {
    for (;;) {
      const left = await attempt(tasks);
      if (left.length === 0 || (await this.park(left, options)) === 'dismiss') return left;
      tasks = tasks.filter((task) => left.some(({ step }) => step === task.step));
    }
  }
}
