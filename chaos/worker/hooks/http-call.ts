import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { explain } from '../../core/errors.js';
import { within } from '../../core/wait.js';
import type { Address } from '../../network/address.js';
import { traceSocket } from '../../network/trace-socket.js';
import { emptyTrace, now } from '../../network/trace.js';
import { http, isTelemetry } from '../../protocols/http/http.js';
import { findKey, headerIn } from '../../protocols/http/idempotency-key.js';
import { abandonedTrials, currentAttempt, type Attempt, type Harness } from '../attempt.js';
import type { CallInfo, CallOrders } from '../rpc.js';
import { relayAddress, TlsRoute, type TlsSettings } from './http-tls.js';
import type { Sockets } from './sockets.js';

/** How long after its caller has gone a request may still reach the interceptor. A fault may hold one. */
const [LATE_MS, HELD_MS] = [5000, 120_000];

/** One HTTP request of an attempt, whichever client makes it. */
export class HttpCall {
  private socket?: Socket;
  private release?: () => void;
  private ended = false;
  private applied = false;

  constructor(
    private readonly harness: Harness,
    private readonly attempt: Attempt,
    private readonly orders: CallOrders,
    private readonly conversation: ReturnType<typeof http.open>,
    private readonly tls?: { route: TlsRoute; target: Address },
  ) {
    (attempt.openCalls ??= new Set()).add(orders.id);
  }

  /** Whether it must use `dial`, rather than its client's own connections. */
  get diverted(): boolean {
    return this.orders.dial !== undefined || abandonedTrials.has(this.attempt.ref.trial);
  }

  /** Connects to Toxiproxy or the interceptor. The URL is left alone, so `secure` can check the certificate as ever. */
  async dial(secure?: (socket: Socket) => Promise<TLSSocket>): Promise<Socket> {
    const { ref } = this.attempt;
    if (abandonedTrials.has(ref.trial)) throw new Error('Its worker has died');
    let socket = connect({ ...this.orders.dial!, noDelay: true });
    try {
      await once(socket, 'connect');
      if (secure && !this.orders.plain) {
        socket = await secure(socket);
        // TLS 1.3 sends its tickets after the handshake, and a toxic would take them for the reply.
        await within(200, once(socket, 'session'));
      }
      // Its client listens only once it has the socket, and `down` may close it sooner.
      socket.on('error', () => {});
      if (this.tls && this.orders.plain) {
        const { route, target } = this.tls;
        if (!this.ended) this.release ??= route.hold();
        Object.assign(socket, await route.check(this.orders.trusted ? target : undefined));
      }
      await this.harness.callConnected(ref, this.orders.id);
      if (socket.destroyed) throw Object.assign(new Error('read ECONNRESET'), { code: 'ECONNRESET' });
    } catch (error) {
      socket.destroy();
      const closed = { at: now(), by: 'peer', code: (error as NodeJS.ErrnoException).code } as const;
      void this.harness.callTraced.asEvent(ref, this.orders.id, { ...emptyTrace(), closed });
      throw error;
    }
    const trace = traceSocket(socket);
    socket.on('close', () => void this.harness.callTraced.asEvent(ref, this.orders.id, trace()));
    return (this.socket = socket);
  }

  answered(status = Infinity): void {
    this.applied = this.conversation.reply({ status });
  }

  end(error?: unknown): void {
    if (this.ended) return;
    this.ended = true;
    this.attempt.openCalls!.delete(this.orders.id);
    if (this.release) setTimeout(this.release, this.orders.faulted ? HELD_MS : LATE_MS).unref();
    void this.harness
      .callEnded(
        this.attempt.ref,
        this.orders.id,
        error === undefined ? undefined : explain(error),
        this.applied,
      )
      .then((leaveOpen) => leaveOpen || this.socket?.destroy());
  }
}

export interface HttpRequest {
  method: string;
  target: Address;
  path: string;
  headers: unknown;
  upgrade?: boolean;
  /** For HTTPS. `tunnel`: its client connects in a way of its own, as through a proxy. */
  tls?: TlsSettings | 'tunnel';
  /** Its host has a stand-in, so no TLS connection is made. */
  standIn?: boolean;
}

/** What a client's hook needs of a call. */
export type HookedCall = Pick<HttpCall, 'diverted' | 'dial' | 'answered' | 'end'>;

/** Returns nothing for a request that is no point. Resolves to nothing if its trial is over. */
export type StartCall = (request: HttpRequest) => Promise<HookedCall | undefined> | undefined;

export function opacityOf({ method, headers, upgrade, tls }: HttpRequest): CallInfo['opaque'] {
  if (upgrade || method === 'CONNECT' || headerIn(headers, (name) => /^upgrade$/i.test(name)))
    return 'upgrade';
  return tls === 'tunnel' ? tls : undefined;
}

export function callStarter(harness: Harness, sockets: Sockets): StartCall {
  return (request) => {
    const { method, target, path, headers, tls, standIn } = request;
    sockets.leaveDirect(target);
    const attempt = currentAttempt.getStore();
    if (isTelemetry(path, headers)) return undefined;
    // A link would connect to a refused host on the caller's behalf.
    if (!attempt || attempt.extra || !(standIn || sockets.allows(target))) return undefined;
    const conversation = http.open();
    const call = conversation.request({ method, path, trial: attempt.ref.trial });
    const route = typeof tls === 'object' && !standIn ? TlsRoute.of(tls) : undefined;
    const info: CallInfo = {
      ...{ protocol: 'http', ...call, target, secure: tls !== undefined },
      ...{ key: findKey(headers, path), opaque: opacityOf(request) },
    };
    const starting = route
      ? relayAddress().then(({ port }) =>
          harness.callStarted(attempt.ref, { ...info, relay: { port, token: route.token } }),
        )
      : harness.callStarted(attempt.ref, info);
    return starting.then((orders) => {
      if (orders?.dial) sockets.admit(orders.dial);
      if (abandonedTrials.has(attempt.ref.trial))
        return new HttpCall(harness, attempt, { id: -1 }, conversation);
      return orders && new HttpCall(harness, attempt, orders, conversation, route && { route, target });
    });
  };
}
