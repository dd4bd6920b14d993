import {
  condition,
  defineQuery,
  defineUpdate,
  log,
  setCurrentDetails,
  setHandler,
} from '@temporalio/workflow';
import { write } from './record.js';
import type { Marked, Path, SagaIdentity } from './record.js';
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

const DISMISSED_BEFORE = 'An operator dismissed this in an earlier run';
const OVERLOOKED =
  'An earlier run took this step, which has no compensation, and this run went on without it';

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
    const marked = await write((record) => record.markSaga(this.saga, 'needs-attention', left));
    if (marked?.dismissed) this.resolution = 'dismiss';
    await condition(() => this.resolution !== undefined);

    const resolution = this.resolution!;
    this.resolution = undefined;
    this.status = before;
    setCurrentDetails('');
    if (resolution === 'dismiss') this.dismiss(left);
    this.left = this.dismissed;
    await this.mark(resolution === 'retry' || goesOn ? 'open' : 'closed');
    return resolution;
  }

  /** Takes over what an operator gave up on in other runs. */
  recall(steps: string[] = []): void {
    this.dismiss(steps.map((step) => ({ step, message: DISMISSED_BEFORE })));
  }

  mark(status: 'open' | 'closed', path?: Path): Promise<Marked | undefined> {
    return write((record) => record.markSaga(this.saga, status, this.dismissed, path));
  }

  /** Closes a saga that has gone forward, once an operator knows of any effect that its results leave out. */
  async close(path?: Path): Promise<void> {
    for (;;) {
      const { overlooked = [] } = (await this.mark('closed', path)) ?? {};
      if (overlooked.length === 0) return;
      await this.park(
        overlooked.map((step) => ({ step, message: OVERLOOKED })),
        { goesOn: true },
      );
    }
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

  private dismiss(left: LeftStep[]): void {
    this.dismissed.push(...left.filter(({ step }) => !this.dismissed.some((each) => each.step === step)));
  }
}
