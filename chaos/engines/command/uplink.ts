import { status } from '@grpc/grpc-js';
import { isGrpcServiceError, type Client, type Connection } from '@temporalio/client';
import { deferred, type Deferred } from '../../core/wait.js';
import type { CutOff } from '../../faults/contexts.js';
import type { Call } from './grpc-server.js';

/** Temporal refuses a long poll that has no deadline, and answers one within a minute. */
const LONGEST_MS = 70_000;

/** The workflow has closed, or Temporal has given up on the attempt. */
export function isNotFound(error: unknown): boolean {
  return isGrpcServiceError(error) && error.code === status.NOT_FOUND;
}

/** The proxy's own calls to Temporal, on one worker's behalf. */
export class Uplink {
  private readonly polls = new Set<AbortController>();
  private cut?: Deferred<void>;
  private sent = 0;

  constructor(private readonly connection: Client['connection']) {}

  async send<Response extends object>(call: Call<object>): Promise<Response> {
    const { service = 'workflowService', method, request, signal } = call;
    const { connection } = this;
    const stub = (connection as Connection)[service] as unknown as Record<
      string,
      (request: object) => Promise<Response>
    >;
    while (this.cut) await this.cut.promise;
    if (signal?.aborted) return {} as Response;

    const own = new AbortController();
    const abort = (): void => own.abort();
    signal?.addEventListener('abort', abort);
    if (/^poll\w+TaskQueue$/.test(method)) this.polls.add(own);
    this.sent++;
    const deadline = Math.min(call.deadline ?? Infinity, Date.now() + LONGEST_MS);
    try {
      return await connection.withAbortSignal(own.signal, () =>
        connection.withDeadline(deadline, () => stub[method]!(request)),
      );
    } catch (error) {
      // An empty answer is how a poll ends that has found no task.
      if (own.signal.aborted) return {} as Response;
      throw error;
    } finally {
      this.polls.delete(own);
      signal?.removeEventListener('abort', abort);
    }
  }

  /** Ends the open polls, which Temporal would otherwise hand a retry to, and holds back all else until healed. */
  cutOff(): CutOff {
    const cut = (this.cut ??= deferred());
    for (const poll of this.polls) poll.abort();
    const { sent } = this;
    return {
      heard: () => this.sent > sent,
      heal: () => Promise.resolve(((this.cut = undefined), cut.resolve())),
    };
  }
}
