import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { MaxBufferError } from 'get-stream';
import { Agent } from 'undici';
import { UsageError } from '../core/errors.js';
import type { ExchangeRecord, Limits } from '../core/exchange-record.js';
import { within } from '../core/wait.js';
import type { ReplyFault } from '../faults/reply/reply-fault.js';
import { isLoopback, type Address } from '../network/address.js';
import { listen } from '../network/listen.js';
import { closed, intercept, MOST_BYTES } from '../protocols/http/interceptor.js';
import { isModelCall } from '../protocols/model/model-call.js';
import { measure } from './measure-exchange.js';

export interface InterceptorOptions {
  target: Address;
  secure?: boolean;
  limits: Limits;
  /** The trial's time, with the waits that were shortened put back. */
  clockMs(): number;
  note(exchanged: ExchangeRecord): void;
  fail(error: unknown): void;
}

export interface ReplyRewriter {
  rewrite: ReplyFault['rewrite'];
  fired(symptom: string): void;
  unreachable(): void;
}

/** With no deadline to check, a stalled reply is cut after this. */
const STALL_MS = 5000;

// Only the caller's deadlines apply. A local stand-in's certificate is often its own.
const patient = { headersTimeout: 0, bodyTimeout: 0 };
const local = new Agent({ ...patient, connect: { rejectUnauthorized: false } });
const remote = new Agent(patient);

/** The interceptor for one call, which its caller reaches in plain HTTP. */
export class CallInterceptor {
  rewriter?: ReplyRewriter;
  /** Resolves when the service has answered, so that its ledger can be read. */
  done: Promise<unknown> = Promise.resolve();
  private readonly server = createServer((incoming, outgoing) => {
    // The caller is to see what it would have seen of a service that is down or hangs up.
    this.done = this.pass(incoming, outgoing).catch((error: unknown) => {
      if (error instanceof MaxBufferError)
        this.options.fail(
          new UsageError(
            `The interceptor takes bodies of up to ${MOST_BYTES / 1e6} MB, and one of ${incoming.method} ${incoming.url!.split('?')[0]} is larger`,
          ),
        );
      outgoing.destroy();
    });
  });

  constructor(private readonly options: InterceptorOptions) {}

  listen(): Promise<Address> {
    return listen(this.server);
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async pass(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const {
      target: { host, port },
      secure,
      limits,
    } = this.options;
    const origin = `${secure ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`;
    const clockMs = this.options.clockMs();
    const passed = await intercept(
      incoming,
      outgoing,
      { origin, dispatcher: isLoopback(host) ? local : remote },
      async (exchange) => {
        const rewritten = await this.rewriter?.rewrite(exchange);
        if (!rewritten) this.rewriter?.unreachable();
        else if (!outgoing.closed) this.rewriter!.fired(rewritten.symptom);
        return rewritten;
      },
    );

    let overdueMs: number | undefined;
    if (passed.rewritten?.stalls) {
      const deadlineMs = isModelCall(passed.exchange) ? limits.modelMs : limits.callMs;
      // With room for a busy machine, whose timers are late.
      const waitMs = 2 * (deadlineMs ?? 0) + STALL_MS;
      if (!(await within(waitMs, closed(outgoing))) && deadlineMs) overdueMs = waitMs;
      outgoing.destroy();
    }
    this.options.note({ ...(await measure(passed)), origin, clockMs, overdueMs });
  }
}
