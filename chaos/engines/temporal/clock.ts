import type { Client } from '@temporalio/client';
import type { AttemptInfo } from '../../core/attempt.js';
import { explain, NOT_DETERMINISTIC } from '../../core/errors.js';
import {
  backOffMs,
  shortRetryMs,
  SKIP_SIGNAL,
  TIMERS_QUERY,
  type Skip,
  type Timers,
} from '../../core/trial-memo.js';
import type { SagaClock } from '../../trial/engine.js';
import { unlessGone } from './unless-gone.js';

/** The harness's side of a trial's clock. */
export class Clock implements SagaClock {
  timersPassed = 0;
  savedMs = 0;
  /** Why the code could not replay an open workflow's history, when it was asked for its timers. */
  replayError?: string;
  /** Time that shortened waits have saved, and that the workflow's timers have yet to be told of. */
  protected owedMs = 0;
  private awaited?: number;

  constructor(protected readonly client: Client) {}

  /** For real waits. Returns whether one of these workflows has a timer that is due within `ms`. */
  async awaitsTimer(workflowIds: string[], ms: number): Promise<boolean> {
    const due = earliest(await this.timers(workflowIds));
    if (due === undefined || due - Date.now() > ms) return false;
    if (due !== this.awaited) this.timersPassed++;
    this.awaited = due;
    return true;
  }

  /** How long the next timer has to go. Nothing if a workflow cannot say yet. */
  async nextTimer(workflowIds: string[]): Promise<{ inMs?: number } | undefined> {
    const timers = await this.timers(workflowIds);
    const due = earliest(timers);
    return timers.size < workflowIds.length ? undefined : { inMs: due && due - Date.now() };
  }

  /** For workflows that wait for nothing but time. Returns whether there was a timer. */
  async skipToNextTimer(workflowIds: string[], isStill: () => Promise<boolean>): Promise<boolean> {
    const timers = await this.timers(workflowIds);
    const to = earliest(timers);
    if (to === undefined) return false;
    if (!(await isStill())) return true;
    this.timersPassed++;
    this.savedMs += Math.max(0, to - Date.now());
    await this.skip(timers, to);
    return true;
  }

  afterFailure(attempt: AttemptInfo, ownMs?: number): Promise<void> {
    const { waits, temporalAttempt, maximumAttempts = Infinity } = attempt;
    const realMs =
      waits && temporalAttempt < maximumAttempts ? (ownMs ?? backOffMs(waits, temporalAttempt)) : 0;
    return this.save(attempt, realMs - shortRetryMs(realMs));
  }

  afterTimeout(attempt: AttemptInfo): Promise<void> {
    const { waits, temporalAttempt } = attempt;
    return this.save(
      attempt,
      waits ? waits.timeoutSavedMs + backOffMs(waits, Math.max(1, temporalAttempt - 1)) : 0,
    );
  }

  private async save({ waits, local, workflowId }: AttemptInfo, ms: number): Promise<void> {
    this.owedMs += ms;
    this.savedMs += ms;
    const to = Date.now() + this.owedMs;
    // A local activity holds up the workflow task that would answer.
    if (!local && to >= (waits?.nextTimerAt ?? Infinity))
      await this.skip(await this.timers([workflowId]), to);
  }

  protected async timers(workflowIds: string[]): Promise<Map<string, Timers>> {
    const timers = new Map<string, Timers>();
    for (const id of workflowIds) {
      // With its worker down, a workflow cannot answer; it is asked again at the next look.
      const asking = this.client.withDeadline(Date.now() + 10_000, () =>
        this.client.workflow.getHandle(id).query<Timers>(TIMERS_QUERY),
      );
      const answer = await asking.catch((error: unknown) => {
        if (NOT_DETERMINISTIC.test(explain(error))) this.replayError = explain(error);
      });
      if (!answer || answer.sending) return new Map();
      timers.set(id, answer);
    }
    return timers;
  }

  protected async skip(timers: Map<string, Timers>, to: number): Promise<void> {
    this.owedMs = 0;
    for (const [id, { pending, version }] of timers) {
      const fire = pending.flatMap(({ seq, at }) => (at <= to ? seq : []));
      await unlessGone(
        this.client.workflow.getHandle(id).signal(SKIP_SIGNAL, { to, fire, version } satisfies Skip),
      );
    }
  }
}

function earliest(timers: Map<string, Timers>): number | undefined {
  return [...timers.values()].flatMap(({ pending }) => pending[0]?.at ?? []).sort((a, b) => a - b)[0];
}
