import type { Point } from '../core/plan.js';
import { deferred } from '../core/wait.js';
import type { CallConnection } from '../faults/contexts.js';
import { isLoopback, type Address } from '../network/address.js';
import type { Link } from '../network/link.js';
import { emptyTrace, type Trace } from '../network/trace.js';
import type { SeenStream } from '../protocols/http/http2.js';
import { PROTOCOLS } from '../protocols/protocols.js';
import type { CallInfo, CallOrders } from '../worker/rpc.js';
import { CallInterceptor, type InterceptorOptions } from './call-interceptor.js';
import { StreamReader } from './stream-reader.js';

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
  interceptor?: CallInterceptor | StreamReader;
  services?: InterceptorOptions['services'];
  /** Where a new connection would go: to the interceptor, if it has one. */
  target?: Address;
  open = true;
  leaveOpen = false;
  private trusted = false;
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
  async intercept(
    setting: Pick<InterceptorOptions, 'limits' | 'log' | 'fail' | 'standIn' | 'serving' | 'services'>,
    swallowed = false,
  ): Promise<void> {
    const { protocol, target, secure, relay } = this.info;
    if (protocol === 'http2') {
      setting.log!.arrived(this.at.call!.split('/')[0]!);
      return void (this.interceptor = new StreamReader(this.info, setting.log!, swallowed));
    }
    this.services = setting.services;
    // With `intercept`, a suite may use a local stand-in whose certificate is its own.
    this.trusted = setting.limits !== undefined && isLoopback(target!.host);
    this.interceptor = new CallInterceptor({ ...setting, target: target!, secure, relay });
    this.target = await this.interceptor.listen();
  }

  get ownConnection(): boolean {
    return PROTOCOLS[this.info.protocol].connectionPerCall;
  }

  /** What its worker is to do with it. */
  async orders(): Promise<Omit<CallOrders, 'id'>> {
    const { link, interceptor, trusted } = this;
    const faulted = link !== undefined;
    if (interceptor instanceof StreamReader)
      return { faulted, read: true, refusal: await interceptor.decide() };
    const dial = this.ownConnection ? (link?.address ?? (interceptor && this.target)) : undefined;
    return { faulted, dial, plain: interceptor !== undefined, trusted };
  }

  end(seen?: SeenStream): void {
    if (seen && this.interceptor instanceof StreamReader) this.interceptor.ended(seen);
    this.open = false;
    this.ended.resolve();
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
    if (this.interceptor instanceof StreamReader) this.interceptor.close();
    this.end();
    this.traced.resolve(undefined);
  }
}
