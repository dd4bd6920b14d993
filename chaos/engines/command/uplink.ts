import { status } from '@grpc/grpc-js';
import { isGrpcServiceError, type Client, type Connection } from '@temporalio/client';
import { deferred, type Deferred } from '../../core/wait.js';
import type { CutOff } from '../../faults/contexts.js';
import type { Call } from './grpc-server.js';
import { withoutVersion } from './versioning.js';

/** Temporal refuses a long poll that has no deadline, and answers one within a minute. */
const LONGEST_MS = 70_000;

/** The workflow has closed, or Temporal has given up on the attempt. */
export function isNotFound(error: unknown): boolean {
  return isGrpcServiceError(error) && error.code === status.NOT_FOUND;
}

/** Carries a call to Temporal. Once its signal has aborted, it gives the empty answer of a poll that found no task. */
export type Transport = (call: Call<object>) => Promise<object>;

export function toServer(connection: Client['connection']): Transport {
  return async ({ service = 'workflowService', method, request, signal, deadline = Infinity }) => {
    const stub = (connection as Connection)[service] as unknown as Record<
      string,
      (request: object) => Promise<object>
    >;
    withoutVersion(request);
    const send = (): Promise<object> =>
      connection.withDeadline(Math.min(deadline, Date.now() + LONGEST_MS), () => stub[method]!(request));
    // The client would leave a listener on a signal that outlives the call.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal?.addEventListener('abort', abort);
    try {
      return signal?.aborted ? {} : await connection.withAbortSignal(own.signal, send);
    } catch (error) {
      if (signal?.aborted) return {};
      throw error;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  };
}

/** The proxy's own calls to Temporal, on one worker's behalf. */
export class Uplink {
  private readonly polls = new Set<AbortController>();
  private cut?: Deferred<void>;
  private sent = 0;

  constructor(private readonly transport: Transport) {}

  async send<Response extends object>(call: Call<object>): Promise<Response> {
    const { method, signal } = call;
    while (this.cut) await this.cut.promise;
    if (signal?.aborted) return {} as Response;

    this.sent++;
    if (!/^poll\w+TaskQueue$/.test(method)) return this.transport(call) as Promise<Response>;
    const poll = new AbortController();
    const abort = (): void => poll.abort();
    signal?.addEventListener('abort', abort);
    this.polls.add(poll);
    try {
      return (await this.transport({ ...call, signal: poll.signal })) as Response;
    } finally {
      this.polls.delete(poll);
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
