import { connect, createServer, type Server, type Socket } from 'node:net';
import type { Address } from './address.js';
import { listen } from './listen.js';
import { count, emptyTrace, now, type Trace } from './trace.js';

/**
 * Stands between Toxiproxy and a service, and notes what really got through. It is also the only thing that
 * a Toxiproxy on another host has to reach, so services can stay on loopback.
 */
export class Tap {
  /** The service's end of the traffic. */
  trace: Trace = emptyTrace();
  /** Runs before the next bytes of a reply go on to Toxiproxy. */
  beforeReply?: (bytes: number) => Promise<void>;
  /** Hides the caller's hang-up from the service, which might otherwise drop a request that it has received. */
  holdOpen = false;
  /** The port from which its latest connection comes, by which the service knows that. */
  servicePort?: number;

  private readonly callers = new Set<Socket>();
  private readonly services = new Set<Socket>();
  private readonly server: Server;

  constructor(readonly target: Address) {
    this.server = createServer({ noDelay: true, allowHalfOpen: true }, (caller) => this.forward(caller));
  }

  async listen(host: string): Promise<number> {
    return (await listen(this.server, host)).port;
  }

  /** Closes the connection from the service's side, as a server does with an idle one. */
  hangUp(): void {
    this.closedBy('self');
    for (const caller of this.callers) caller.end();
  }

  close(): void {
    this.server.close();
    for (const socket of [...this.callers, ...this.services]) socket.destroy();
  }

  private closedBy(by: 'self' | 'peer'): void {
    this.trace.closed ??= { at: now(), by };
  }

  private forward(caller: Socket): void {
    const service = connect({ ...this.target, noDelay: true });
    service.once('connect', () => (this.servicePort = service.localPort));
    this.callers.add(caller);
    this.services.add(service);

    caller.pipe(service, { end: false }).on('error', () => {});
    caller.on('data', (chunk) => count(this.trace.received, chunk.length));
    const callerLeft = (): void => {
      this.closedBy('peer');
      if (!this.holdOpen) service.end();
    };
    caller.on('end', callerLeft).on('error', callerLeft);
    caller.on('close', () => this.callers.delete(caller));

    service.on('data', (chunk) => {
      count(this.trace.sent, chunk.length);
      const before = this.beforeReply;
      this.beforeReply = undefined;
      if (before) {
        caller.cork();
        void before(chunk.length).finally(() => caller.uncork());
      }
      if (caller.writable) caller.write(chunk);
    });
    service.on('close', () => {
      this.services.delete(service);
      this.closedBy('self');
      caller.end();
    });
  }
}
