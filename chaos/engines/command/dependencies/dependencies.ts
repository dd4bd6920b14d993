import { once } from 'node:events';
import { connect, createServer, isIP, type Server, type Socket } from 'node:net';
import type { Host } from '../../../core/host.js';
import { succeeds, within } from '../../../core/wait.js';
import { addressOf, authorityOf, isLoopback, type Address } from '../../../network/address.js';
import { replaceAddresses, type FoundAddress } from '../../../network/addresses-in-text.js';
import { listen } from '../../../network/listen.js';
import { standInAddress, type StandInRoutes } from '../../../network/stand-in-name.js';
import { MAIL_PORTS, serveMail } from '../../../protocols/smtp.js';
import type { Authority } from '../../../sandbox/authority.js';
import type { Dependency, ProxyContext } from './dependency.js';
import { httpProxy } from './http-proxy.js';
import { proxyHttp2 } from './http2-proxy.js';
import { breakOff } from './sockets.js';
import { proxyWire } from './wire-proxy.js';

/** In some protocols the server speaks first, as it is known to in MySQL's. */
const SILENT_CLIENT_MS = 1000;
const HTTP = /^https?$/;
/** On other hosts. Any other scheme may mean TLS, whose certificate would not fit the proxy's address. */
const REROUTED = /^(https?|postgres(ql)?|redis)$/;

/** Gives the variables, with each dependency's address changed to that of a proxy in front of it. `except` stays. */
export type Reroute = (env: Record<string, string>, except?: string) => Promise<Record<string, string>>;

export interface DependencyOptions extends Pick<ProxyContext, 'callers' | 'links' | 'note'> {
  host: Pick<Host, 'fail' | 'secrets'>;
  /** Those besides loopback that the suite declares. */
  hosts: string[];
  standIns: StandInRoutes;
  /** Set if the worker has a network of its own. */
  confined?: { authority: Authority };
  proxies: Record<string, string>;
  /** By the variable that holds each one's address: whether any copy of the worker has connected to it. */
  reached: Map<string, boolean>;
}

const keyOf = (address: Address): string =>
  isLoopback(address.host) ? `:${address.port}` : authorityOf(address);

function listens(target: Address): Promise<boolean> {
  const socket = connect(target);
  return succeeds(once(socket, 'connect').finally(() => socket.destroy()));
}

/** The proxies in front of one worker's dependencies. */
export class Dependencies {
  /** By their targets. Only one whose address is in a variable listens, and has a port. */
  private readonly servers = new Map<string, Server>();
  private readonly ports = new Map<string, number>();
  private readonly clients = new Set<Socket>();
  /** Those to which a connection was broken, and none has been opened since. */
  private readonly lost = new Set<Dependency>();

  constructor(private readonly options: DependencyOptions) {}

  get disconnected(): boolean {
    return this.lost.size > 0;
  }

  readonly reroute: Reroute = async (env, except) => {
    const changed: Record<string, string> = {};
    for (const [name, value] of Object.entries(env))
      changed[name] = await replaceAddresses(value, async (found) =>
        except && keyOf(found.target) === keyOf(addressOf(except)) ? undefined : this.proxyFor(name, found),
      );
    return changed;
  };

  /** The ports of the proxies. */
  get listening(): number[] {
    return [...this.ports.values()];
  }

  /** The ports that the keys of `standIns` name for that host. */
  standInPorts(host: string): number[] {
    const ports = Object.keys(this.options.standIns.ports).flatMap(
      (name) => Number(name.split(':')[1]) || [],
    );
    return ports.filter((port) => this.standInFor({ target: { host, port }, scheme: 'http' }));
  }

  standInFor({ target, scheme = '' }: FoundAddress): Address | undefined {
    if (!HTTP.test(scheme) && !MAIL_PORTS.includes(target.port)) return undefined;
    return standInAddress(this.options.standIns, target, scheme === 'https');
  }

  /** As `reroute`, for the URLs of stores by their usual ports. */
  async rerouteStores(urls: Record<number, string>): Promise<Record<number, string>> {
    const changed = { ...urls };
    for (const [port, url] of Object.entries(urls))
      changed[Number(port)] = await replaceAddresses(url, (found) => this.proxyFor(`port ${port}`, found));
    return changed;
  }

  /** Takes a connection from the worker's own network, if that port is a proxy's. */
  acceptAt(port: number, client: Socket): boolean {
    const [key] = [...this.ports].find(([, each]) => each === port) ?? [];
    return key !== undefined && this.servers.get(key)!.emit('connection', client);
  }

  /** Takes one that was meant for the service itself. */
  accept(found: FoundAddress, client: Socket): void {
    this.serverFor(authorityOf(found.target), found).emit('connection', client);
  }

  /** Its process is gone, so nothing more of its is to be passed on. */
  hangUp(): void {
    for (const client of this.clients) client.destroy();
    this.lost.clear();
  }

  close(): void {
    this.hangUp();
    for (const server of this.servers.values()) server.close();
  }

  private nameInProxies(target: Address): string | undefined {
    const { proxies } = this.options;
    return Object.keys(proxies).find((name) => keyOf(addressOf(proxies[name]!)) === keyOf(target));
  }

  private async proxyFor(name: string, found: FoundAddress): Promise<Address | undefined> {
    const { hosts, confined, note } = this.options;
    const { target, scheme = '' } = found;
    const key = keyOf(target);
    const local = isLoopback(target.host);
    if (local && this.listening.includes(target.port)) return undefined;
    const isPlayed = this.standInFor(found) !== undefined;
    // Its own network leads the name to the stand-in, and the worker keeps the URL that it knows.
    if (isPlayed && confined) return undefined;
    // With nothing there, it may be an address that the worker itself is to listen on.
    if (local && !isPlayed && !this.ports.has(key) && !(await listens(target))) return undefined;
    // A network of its own has no other way to an IP address.
    const movable = REROUTED.test(scheme) || (confined && isIP(target.host));
    const declared = movable && hosts.some((each) => addressOf(each).host === target.host);
    if (!local && !this.nameInProxies(target) && !declared && !isPlayed) {
      if (!confined) note(`Calls to ${target.host}, in ${name}, were neither seen nor kept from happening.`);
      return undefined;
    }

    if (!this.ports.has(key)) this.ports.set(key, (await listen(this.serverFor(name, found))).port);
    return { host: target.host === 'localhost' ? target.host : '127.0.0.1', port: this.ports.get(key)! };
  }

  private serverFor(name: string, found: FoundAddress): Server {
    const key = keyOf(found.target);
    this.options.callers.watching = true;
    if (!this.servers.has(key))
      this.servers.set(
        key,
        this.serve({
          ...found,
          name,
          proxy: this.nameInProxies(found.target),
          standIn: this.standInFor(found),
        }),
      );
    return this.servers.get(key)!;
  }

  private serve(dependency: Dependency): Server {
    const { host, reached, confined } = this.options;
    if (!reached.has(dependency.name)) reached.set(dependency.name, false);
    const context: ProxyContext = {
      ...this.options,
      ...dependency,
      lost: () => this.lost.add(dependency),
      secret: (value) => host.secrets?.add(value),
    };
    const http = httpProxy(context, host.fail);

    let mailbox: Promise<Address> | undefined;

    async function accept(client: Socket): Promise<void> {
      const { target, standIn } = dependency;
      if (standIn && MAIL_PORTS.includes(target.port))
        return serveMail(client, {
          ...{ port: target.port, tls: confined?.authority.contextFor(target.host) },
          deliver: async (_, send) => send(await (mailbox ??= listen(http.unref()))),
        });
      const speaks = succeeds(once(client, 'readable'));
      const isHttp = !dependency.proxy && HTTP.test(dependency.scheme ?? '');
      if (!dependency.proxy && dependency.scheme !== 'mysql')
        await (isHttp ? speaks : within(SILENT_CLIENT_MS, speaks));
      const first = client.read() as Buffer | null;
      if (first) client.unshift(first);
      else if (isHttp || client.readableEnded || client.destroyed) return void client.destroy();
      const start = dependency.proxy ? '' : (first?.toString('latin1', 0, 16) ?? '');
      const isHttp2 = start.startsWith('PRI * HTTP/2');
      if (!isHttp2 && /^[A-Z]+ [/*]/.test(start)) return void http.emit('connection', client);
      if (!dependency.standIn) return (isHttp2 ? proxyHttp2 : proxyWire)(context, client, host.fail);
      context.note(
        `Connections to ${dependency.name} that were not HTTP/1.1 were refused, as its stand-in takes no other on that port.`,
      );
      breakOff(client, true);
    }

    return createServer({ noDelay: true }, (client) => {
      this.clients.add(client.on('error', () => {}).on('close', () => this.clients.delete(client)));
      client.once('error', ({ code }: NodeJS.ErrnoException) => {
        if (code?.startsWith('ERR_SSL'))
          context.note(
            `The worker's client for ${dependency.name} did not accept the harness's certificate. Have it read SSL_CERT_FILE.`,
          );
      });
      this.lost.delete(dependency);
      reached.set(dependency.name, true);
      // The worker is to see what it would have seen of a service that is down.
      accept(client).catch(() => breakOff(client, true));
    });
  }
}
