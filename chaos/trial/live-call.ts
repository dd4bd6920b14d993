import type { Point } from '../core/plan.js';
import { deferred } from '../core/wait.js';
import type { CallConnection } from '../faults/contexts.js';
import type { Address } from '../network/address.js';
import type { Link } from '../network/link.js';
import { emptyTrace, type Trace } from '../network/trace.js';
import { PROTOCOLS } from '../protocols/protocols.js';
import type { CallInfo, CallOrders } from '../worker/rpc.js';
import { CallInterceptor, type InterceptorOptions } from './call-interceptor.js';

/** The harness's side of one call, from its start until its worker has reported on it. */
export class LiveCall {
  /** A fault has taken hold of the call's connection. */
  readonly linked = deferred<Link>();
  readonly connected = deferred();
  readonly ended = deferred();
  readonly traced = deferred<Trace | undefined>();
  /** Resolves when the call may go ahead. */
  armed: Promise<unknown> = Promise.resolve();
  link?: Link;
  interceptor?: CallInterceptor;
  /** Where a new connection would go: to the interceptor, if it has one. */
  target?: Address;
  open = true;
  leaveOpen = false;
  /** Its idempotency key. One in the body is known only once the call has been read. */
  key?: string;

  constructor(
    readonly at: Point,
    readonly info: CallInfo,
    private readonly findLink: () => Promise<Link>,
  ) {
    this.target = info.target;
    this.key = info.key ?? undefined;
  }

  /** Puts the interceptor in front of the service. Any link then leads to that. */
  async intercept(setting: Omit<InterceptorOptions, 'target' | 'secure'>): Promise<void> {
    this.interceptor = new CallInterceptor({
      ...setting,
      target: this.info.target!,
      secure: this.info.secure,
    });
    this.target = await this.interceptor.listen();
  }

  get ownConnection(): boolean {
    return PROTOCOLS[this.info.protocol].connectionPerCall;
  }

  /** What its worker is to do with it. */
  orders(): Omit<CallOrders, 'id'> {
    const { link, interceptor } = this;
    const dial = this.ownConnection ? (link?.address ?? (interceptor && this.target)) : undefined;
    return { faulted: link !== undefined, dial, plain: interceptor !== undefined };
  }

  /** Waits for the service to have answered, if that is known, and ends its connections. */
  async close(): Promise<void> {
    await this.interceptor?.close();
    if (this.ownConnection) await this.link?.close();
  }

  async beforeDialling(): Promise<CallConnection> {
    const link = (this.link ??= await this.findLink());
    return {
      link,
      ended: this.ended.promise,
      traced: this.traced.promise,
      leaveOpen: () => (this.leaveOpen = true),
    };
  }

  async onceConnected(): Promise<CallConnection> {
    const connection = await this.beforeDialling();
    if (this.ownConnection) {
      this.linked.resolve(connection.link);
      // A dial that fails is reported with a trace.
      await Promise.race([this.connected.promise, this.traced.promise]);
    }
    // Earlier statements and handshakes are not this call's traffic.
    connection.link.tap.trace = emptyTrace();
    return connection;
  }

  /** Its worker will report nothing more. */
  abandon(): void {
    this.open = false;
    this.ended.resolve();
    this.traced.resolve(undefined);
  }
}
