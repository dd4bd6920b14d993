import {
  condition,
  currentUpdateInfo,
  defineSignal,
  defineUpdate,
  log,
  setHandler,
} from '@temporalio/workflow';
import type { Duration } from '@temporalio/common';
import type { Operator } from './operator.js';
import type { Opened } from './record.js';
import { StepError } from './result.js';

/** An answer to an approval. A yes is also that step's result. */
export interface Approval {
  /** The approval's name, as `sagaStatus` lists it under `awaiting`. */
  step: string;
  approved: boolean;
  by?: string;
  comment?: string;
}

/** Answers an approval. An answer that cannot count is logged and dropped. */
export const approvalSignal = defineSignal<[Approval]>('sagaApproval');

/** Answers an approval. It is rejected, with the reason, if the answer cannot count. */
export const approvalUpdate = defineUpdate<void, [Approval]>('sagaApproval');

/** The updates that the sagas of this workflow have taken. Each workflow evaluates this module anew. */
const takenUpdates = new Set<string | undefined>();

/** Takes answers from the saga's start: after a reset, Temporal delivers the earlier ones before they are asked for. */
export class Approvals {
  private readonly answers = new Map<string, Approval | 'expired'>();
  /** Not expired: a saga that then goes forward after all asks again. */
  private readonly calledOff = new Set<string>();

  constructor(
    private readonly operator: Operator,
    private readonly mayAsk: (step: string) => boolean,
  ) {
    setHandler(approvalSignal, (answer) => this.take(answer));
    setHandler(approvalUpdate, (answer) => this.take(answer, currentUpdateInfo()?.id), {
      validator: (answer: Approval) => {
        const problem = this.problemWith(answer);
        if (problem) throw new Error(problem);
      },
    });
  }

  /** Takes the updates that a reset delivered before the saga had begun. */
  recall(updates: Opened['answers']): void {
    for (const { updateId, answer } of updates)
      if (!takenUpdates.has(updateId)) this.take(answer as Approval, updateId);
  }

  /** Resolves with a yes. It stops waiting once `halted`, since a yes would then be of no use. */
  async wait(step: string, deadline: Duration, halted: () => boolean): Promise<Approval> {
    if (!this.answers.has(step)) {
      this.calledOff.delete(step);
      this.operator.awaiting.add(step);
      try {
        await condition(() => this.answers.has(step) || halted(), deadline);
      } finally {
        this.operator.awaiting.delete(step);
        if (!this.answers.has(step)) this.calledOff.add(step);
      }
    }
    if (halted()) throw new StepError([{ cause: 'cancelled', step, message: 'The approval was called off' }]);
    const answer = this.answers.get(step) ?? 'expired';
    this.answers.set(step, answer);
    if (answer === 'expired')
      throw new StepError([{ cause: 'deadline', step, message: 'No answer came before the deadline' }], true);
    if (answer.approved) return answer;
    const message = `Rejected${answer.by ? ` by ${answer.by}` : ''}${answer.comment ? `: ${answer.comment}` : ''}`;
    throw new StepError([{ cause: 'refused', step, message }], true);
  }

  /** For an operator's retry: an approval that got no yes can be answered again. */
  reopen(step: string): void {
    const answer = this.answers.get(step);
    if (answer === 'expired' || !answer?.approved) this.answers.delete(step);
    this.calledOff.delete(step);
  }

  private take(answer: Approval, updateId?: string): void {
    const problem = this.problemWith(answer);
    if (problem) return log.warn('Dropped an answer to an approval', { problem });
    const { step, approved, by, comment } = answer;
    this.answers.set(step, { step, approved, by, comment });
    takenUpdates.add(updateId);
  }

  private problemWith(answer: Partial<Approval> | undefined): string | undefined {
    const { step, approved, by = '', comment = '' } = answer ?? {};
    if (typeof approved !== 'boolean' || [step, by, comment].some((text) => typeof text !== 'string'))
      return 'Expected { step: string, approved: boolean, by?: string, comment?: string }';
    if (!this.mayAsk(step!)) return `This saga has no approval "${step}"`;
    const earlier = this.answers.get(step!);
    if (earlier === 'expired' || this.calledOff.has(step!)) return `The approval "${step}" is no longer open`;
    if (earlier) return `The approval "${step}" has already been answered`;
    if (this.operator.status !== 'running')
      return `This saga takes no answers: its status is ${this.operator.status}`;
  }
}
