import { createServer as createParser, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer, type Socket } from 'node:net';
import { UsageError } from '../core/errors.js';
import type { Limits } from '../core/exchange-record.js';
import { deferred, within } from '../core/wait.js';
import type { ReplyFault } from '../faults/reply/reply-fault.js';
import type { Address } from '../network/address.js';
import { listen } from '../network/listen.js';
import { MOST_BYTES, type Exchange, type RewrittenReply } from '../protocols/http/exchange.js';
import { isWrite } from '../protocols/http/http.js';
import { BodyTooLarge, closed, intercept } from '../protocols/http/interceptor.js';
import { isModelCall } from '../protocols/model/model-call.js';
import type { StandInCall } from '../stand-ins/stand-ins.js';
import type { Relay } from '../worker/rpc.js';
import type { ExchangeLog } from './exchange-log.js';
import type { ServiceWatch } from './live-services.js';
import { fittingFaults } from './measure-exchange.js';
import { originOf, upstreamOf, wasNeverSent } from './upstream.js';

export interface InterceptorOptions {
  target: Address;
  secure?: boolean;
  relay?: Relay;
  /** It answers in the service's place. */
  standIn?: StandInCall;
  /** Set if the suite has `intercept`. */
  limits?: Limits;
  /** Absent if the call is read only for the faults of services. */
  log?: ExchangeLog;
  services?: ServiceWatch;
  /** Hears that the request has come. What it returns hears of the service's answer, before the caller does. */
  serving?(): () => void;
  fail(error: unknown): void;
}

export interface ReplyRewriter {
  rewrite: ReplyFault['rewrite'];
  fired(symptom: string): void;
  unreachable(): void;
}

/** With no deadline to check, a stalled reply is cut after this. */
const STALL_MS = 5000;
const LONGEST_ANSWER_MS = 60_000;
/** Once the trial is over, for the rest of a reply. A stream may have no end. */
const LAST_BYTES_MS = 1000;

const handlers = new WeakMap<Socket, (incoming: IncomingMessage, outgoing: ServerResponse) => void>();
/** One for all calls. Each has only a port of its own, by which it is known. */
const parser = createParser({ requestTimeout: 0, maxHeaderSize: 1 << 20 }, (incoming, outgoing) =>
  handlers.get(incoming.socket)!(incoming, outgoing),
);

/** The interceptor for one call, which its caller reaches in plain HTTP. */
export class CallInterceptor {
  rewriter?: ReplyRewriter;
  private done?: Promise<unknown>;
  private readonly answered = deferred();
  private readonly givingUp = new AbortController();
  private readonly sockets: Socket[] = [];
  private readonly server = createServer({ noDelay: true }, (socket) => {
    this.sockets.push(socket);
    handlers.set(socket, (incoming, outgoing) => {
      this.done = this.pass(incoming, outgoing).catch((error: unknown) => {
        if (error instanceof BodyTooLarge)
          this.options.fail(
            new UsageError(
              `The interceptor takes bodies of up to ${MOST_BYTES / 1e6} MB, and one of ${incoming.method} ${incoming.url!.split('?')[0]} is larger`,
            ),
          );
        if (isWrite(incoming.method!, incoming.url!)) this.options.log?.brokeOff();
        // The caller is to see what it would have seen of a service that is down or hangs up.
        outgoing.destroy();
      });
    });
    parser.emit('connection', socket);
  });

  constructor(private readonly options: InterceptorOptions) {}

  listen(): Promise<Address> {
    return listen(this.server);
  }

  /** Resolves when the service has answered, so that its ledger can be read, and the exchange is in the journal. */
  async close(): Promise<void> {
    const { done } = this;
    this.server.close();
    if (done) {
      await within(LONGEST_ANSWER_MS, Promise.race([done, this.answered.promise]));
      if (!(await within(this.rewriter ? LONGEST_ANSWER_MS : LAST_BYTES_MS, done))) this.givingUp.abort();
    }
    for (const socket of this.sockets) socket.destroy();
    await done;
  }

  private async pass(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { target, secure, relay, standIn, limits, log, services } = this.options;
    log?.arrived(originOf(target, secure));
    const served = this.options.serving?.();
    const rewrite = async (exchange: Exchange): Promise<RewrittenReply | undefined> => {
      if (!this.rewriter) return services?.follow?.(exchange);
      const rewritten = await this.rewriter.rewrite(exchange);
      if (!rewritten) this.rewriter.unreachable();
      else if (!outgoing.closed) this.rewriter.fired(rewritten.symptom);
      return rewritten;
    };
    const upstream = {
      ...upstreamOf(target, secure, relay),
      ...(standIn && { dispatcher: standIn.dispatcher }),
      host: incoming.headers.host,
      signal: this.givingUp.signal,
    };
    const passed = await intercept(incoming, outgoing, upstream, {
      rewrite: (limits ?? this.rewriter ?? services?.follow) && rewrite,
      answered: () => (served?.(), log?.answered(), this.answered.resolve()),
      unanswered: (request, error) => wasNeverSent(error) || log?.ended({ request }, true),
    }).finally(served);
    services?.heard(passed);

    let overdueMs: number | undefined;
    if (passed.rewritten?.stalls) {
      const deadlineMs = isModelCall(passed.request) ? limits?.modelMs : limits?.callMs;
      // With room for a busy machine, whose timers are late.
      const waitMs = 2 * (deadlineMs ?? 0) + STALL_MS;
      if (!(await within(waitMs, closed(outgoing))) && deadlineMs) overdueMs = waitMs;
      outgoing.destroy();
    }
    log?.ended(passed, passed.reply !== undefined, {
      fits: limits ? await fittingFaults(passed) : [],
      overdueMs,
      standIn: standIn?.record,
    });
  }
}
