import { once } from 'node:events';
import { Socket } from 'node:net';
import type { Traffic } from '../../core/attempt.js';
import { addressOf, isLoopback, type Address } from '../../network/address.js';
import { connectOptions } from '../../network/connect-options.js';
import { findNamed, hostsEntry, namedIn, type Destinations } from '../../sandbox/destinations.js';
import { listeners, listenersUnder } from '../../sandbox/listeners.js';
import { currentAttempt, type Harness } from '../attempt.js';
import type { WorkerSetup } from '../rpc.js';

export type SocketsHarness = Pick<Harness, 'refused' | 'openLink' | 'closeLink'>;

type Connect = (this: Socket, ...args: unknown[]) => Socket;

const keyOf = ({ host, port }: Address): string => `${isLoopback(host) ? '' : host.toLowerCase()}:${port}`;

/** Sees every TCP connection that JavaScript opens: refuses undeclared hosts, and routes some through links. */
export class Sockets {
  /** Hears of each connection that no client's hook has claimed. If it is set, those get a link too. */
  onOther?: (socket: Socket, address: string) => (link: number) => void;
  /** Gives the address that a connection is to go to in its target's place, if there is one. */
  divert?: (socket: Socket, target: Address) => Promise<Address> | undefined;
  /** Where no link is wanted: HTTP servers, whose calls get links of their own, and Temporal. */
  private readonly direct = new Set<string>();
  private readonly listening = new Set<string>();
  private readonly routed = new WeakMap<Socket, (link: number) => void>();
  private readonly proxies: [name: string, target: Address][];
  private readonly named: Destinations['named'];
  private readonly harnessPorts = new Set<number>();
  private readonly proxied: [name: string, socket: Socket][] = [];

  constructor(
    private readonly harness: SocketsHarness,
    setup: Pick<WorkerSetup, 'hosts' | 'proxies'>,
  ) {
    this.proxies = Object.entries(setup.proxies).map(([name, target]) => [name, addressOf(target)]);
    this.named = namedIn([...setup.hosts, ...Object.values(setup.proxies)]);

    const prototype = Socket.prototype as unknown as { connect: Connect };
    const { connect } = prototype;
    const intercept = this.connect.bind(this);
    prototype.connect = function (...args) {
      return intercept(this, connect, args);
    };
  }

  /** A port on loopback may be a tunnel. So it has to be named too, unless the harness has started what listens there. */
  allows(target: Address): boolean {
    if (!isLoopback(target.host)) return this.named.some(({ host }) => host === target.host);
    if (findNamed(this.named, target) || this.harnessPorts.has(target.port)) return true;
    const there = listeners().filter(({ port }) => port === target.port);
    if (there.length === 0) return true;
    return (
      listenersUnder(process.ppid, there).length === there.length &&
      Boolean(this.harnessPorts.add(target.port))
    );
  }

  /** For an address that the harness has told a call to dial. */
  admit(address: Address): void {
    this.harnessPorts.add(address.port);
    this.leaveDirect(address);
  }

  /** Gives the socket a link of its own when it connects, so that a fault on it hits only its user. */
  route(socket: Socket, onLink: (link: number) => void): void {
    this.routed.set(socket, onLink);
  }

  leaveDirect(target: Address): void {
    this.direct.add(keyOf(target));
  }

  /** All bytes so far, by declared proxy. */
  traffic(): Record<string, Traffic> {
    const totals = Object.fromEntries(this.proxies.map(([name]) => [name, { sent: 0, received: 0 }]));
    for (const [name, socket] of this.proxied) {
      totals[name]!.sent += socket.bytesWritten ?? 0;
      totals[name]!.received += socket.bytesRead;
    }
    return totals;
  }

  private connect(socket: Socket, connect: Connect, args: unknown[]): Socket {
    const [options, ...listener] = connectOptions(args);
    if (options.path) return (this.onOther?.(socket, options.path), connect.apply(socket, args));
    const target = { host: (options.host ?? 'localhost').toLowerCase(), port: Number(options.port) };
    const diverted = this.divert?.(socket, target);
    if (diverted) {
      void diverted.then(
        (address) =>
          socket.destroyed ||
          connect.call(socket, { ...options, ...address, lookup: undefined }, ...listener),
      );
      return Object.assign(socket, { connecting: true });
    }
    const [proxy] =
      this.proxies.find(
        ([, { host, port }]) =>
          port === target.port && (host === target.host || [host, target.host].every(isLoopback)),
      ) ?? [];
    const unclaimed = !proxy && !this.routed.has(socket) && !this.direct.has(keyOf(target));
    const onLink = unclaimed && this.onOther?.(socket, `${target.host}:${target.port}`);
    if (onLink) this.route(socket, onLink);
    const allowed = this.allows(target);
    if (allowed && !proxy && !this.routed.has(socket)) return connect.apply(socket, args);

    // Writes wait for a socket that is connecting.
    Object.assign(socket, { connecting: true });
    if (!allowed) {
      const entry = isLoopback(target.host) ? hostsEntry(target) : target.host;
      const attempt = currentAttempt.getStore();
      if (attempt) attempt.refusedHost = entry;
      void this.harness.refused.asEvent(entry);
      const error = new Error(
        `saga-chaos refused a connection to ${entry}, which the suite does not declare`,
      );
      setImmediate(() => socket.destroy(error));
      return socket;
    }

    if (proxy) this.proxied.push([proxy, socket]);
    void (async () => {
      // A link accepts every connection, and would turn "connection refused" into a reset that names no address.
      if (unclaimed && !(await this.listens(target, connect)))
        return socket.destroyed || connect.apply(socket, args);
      const { id, address } = await this.harness.openLink(target, proxy);
      if (socket.destroyed) return this.harness.closeLink(id);
      this.routed.get(socket)?.(id);
      socket.on('close', () => void this.harness.closeLink(id));
      connect.call(socket, { ...options, ...address, lookup: undefined }, ...listener);
    })();
    return socket;
  }

  private async listens(target: Address, connect: Connect): Promise<boolean> {
    if (!this.listening.has(keyOf(target))) {
      const probe = connect.call(new Socket(), target);
      await once(probe, 'connect').then(
        () => this.listening.add(keyOf(target)),
        () => {},
      );
      probe.destroy();
    }
    return this.listening.has(keyOf(target));
  }
}
