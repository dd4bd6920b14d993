import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import type { Host } from '../../../core/host.js';
import { succeeds, within } from '../../../core/wait.js';
import { addressOf, isLoopback, type Address } from '../../../network/address.js';
import { listen } from '../../../network/listen.js';
import { replaceAddresses, type FoundAddress } from './addresses.js';
import { authorityOf, type Dependency, type ProxyContext } from './dependency.js';
import { httpProxy } from './http-proxy.js';
import { proxyHttp2 } from './http2-proxy.js';
import { breakOff } from './sockets.js';
import { proxyWire } from './wire-proxy.js';

/** In some protocols the server speaks first. */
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
  private readonly ports = new Map<string, number>();
  private readonly servers: Server[] = [];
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

  /** Its process is gone, so nothing more of its is to be passed on. */
  hangUp(): void {
    for (const client of this.clients) client.destroy();
    this.lost.clear();
  }

  close(): void {
    this.hangUp();
    for (const server of this.servers) server.close();
  }

  private async proxyFor(name: string, { target, scheme }: FoundAddress): Promise<Address | undefined> {
    const { hosts, proxies, note, callers } = this.options;
    const key = keyOf(target);
    const local = isLoopback(target.host);
    if (local && [...this.ports.values()].includes(target.port)) return undefined;
    const [proxy] = Object.entries(proxies).find(([, address]) => keyOf(addressOf(address)) === key) ?? [];
    // With nothing there, it may be an address that the worker itself is to listen on.
    if (local && !this.ports.has(key) && !(await listens(target))) return undefined;
    const declared =
      hosts.some((each) => addressOf(each).host === target.host) && REROUTED.test(scheme ?? '');
    if (!local && !proxy && !declared)
      return void note(`Calls to ${target.host}, in ${name}, were neither seen nor kept from happening.`);

    callers.watching = true;
    if (!this.ports.has(key)) this.ports.set(key, await this.serve({ target, scheme, name, proxy }));
    return { host: target.host === 'localhost' ? target.host : '127.0.0.1', port: this.ports.get(key)! };
  }

  private async serve(dependency: Dependency): Promise<number> {
    const { host, reached } = this.options;
    if (!reached.has(dependency.name)) reached.set(dependency.name, false);
    const context: ProxyContext = {
      ...this.options,
      ...dependency,
      lost: () => this.lost.add(dependency),
      secret: (value) => host.secrets?.add(value),
    };
    const http = httpProxy(context, host.fail);

    async function accept(client: Socket): Promise<void> {
      const speaks = succeeds(once(client, 'readable'));
      if (!dependency.proxy)
        await (HTTP.test(dependency.scheme ?? '') ? speaks : within(SILENT_CLIENT_MS, speaks));
      const first = client.read() as Buffer | null;
      if (first) client.unshift(first);
      else if (client.readableEnded || client.destroyed) return void client.destroy();
      const start = dependency.proxy ? '' : (first?.toString('latin1', 0, 16) ?? '');
      if (start.startsWith('PRI * HTTP/2')) return proxyHttp2(context, client, host.fail);
      if (/^[A-Z]+ [/*]/.test(start)) return void http.emit('connection', client);
      return proxyWire(context, client, host.fail);
    }

    const server = createServer({ noDelay: true }, (client) => {
      this.clients.add(client.on('error', () => {}).on('close', () => this.clients.delete(client)));
      this.lost.delete(dependency);
      reached.set(dependency.name, true);
      // The worker is to see what it would have seen of a service that is down.
      accept(client).catch(() => breakOff(client, true));
    });
    this.servers.push(server);
    return (await listen(server)).port;
  }
}
