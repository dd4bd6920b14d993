import type { Wire } from '../faults/fault-kind.js';
import type { Point } from '../plan.js';
import { deferred } from '../wait.js';
import type { Link } from '../wire/link.js';
import { emptyTrace } from '../wire/trace.js';
import type { Trace } from '../wire/trace.js';
import type { CallInfo } from '../worker/protocol.js';

/** The harness's side of one call, from its start until its worker has reported on it. */
export class LiveCall {
  /** A fault has taken hold of the call's connection. */
  readonly linked = deferred<Link>();
  readonly connected = deferred();
  readonly ended = deferred();
  readonly traced = deferred<Trace | undefined>();
  /** Resolves when the call may go ahead. */
  struck: Promise<unknown> = Promise.resolve();
  link?: Link;
  open = true;
  leaveOpen = false;

  constructor(
    readonly at: Point,
    readonly info: CallInfo,
    private readonly findLink: () => Promise<Link>,
  ) {}

  async beforeDialling(): Promise<Wire> {
    const link = (this.link ??= await this.findLink());
    return {
      link,
      ended: this.ended.promise,
      traced: this.traced.promise,
      leaveOpen: () => (this.leaveOpen = true),
    };
  }

  async onceConnected(): Promise<Wire> {
    const wire = await this.beforeDialling();
    if (this.info.protocol === 'http') {
      this.linked.resolve(wire.link);
      // A dial that fails is reported with a trace.
      await Promise.race([this.connected.promise, this.traced.promise]);
    }
    // Earlier statements and handshakes are not this call's traffic.
    wire.link.tap.trace = emptyTrace();
    return wire;
  }

  /** Its worker will report nothing more. */
  abandon(): void {
    this.open = false;
    this.ended.resolve();
    this.traced.resolve(undefined);
  }
}
