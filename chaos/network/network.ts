import { randomBytes } from 'node:crypto';
import type { Address } from './address.js';
import { Link } from './link.js';
import { Tap } from './tap.js';
import { ToxiproxyError, type ToxiproxyApi } from './toxiproxy-api.js';

/** Needed only for a Toxiproxy that does not share this machine's loopback, as in a container. */
export interface NetworkOptions {
  /** The first and last port that it publishes for proxies. */
  proxyPorts?: [number, number];
  /** The address on which its proxies listen. */
  proxyBind?: string;
  /** The name by which it reaches this machine. */
  hostAddress?: string;
  /** The address on which this machine listens for it. */
  hostBind?: string;
}

/** Hands out links, and removes from Toxiproxy only what it put there. */
export class Network {
  private readonly prefix = `saga-chaos-${randomBytes(4).toString('hex')}`;
  private readonly links = new Set<Link>();
  private opened = 0;
  private nextPort = 0;

  constructor(
    private readonly api: ToxiproxyApi,
    private readonly options: NetworkOptions,
  ) {}

  get url(): string {
    return this.api.url;
  }

  async openLink(target: Address): Promise<Link> {
    const { hostBind = '127.0.0.1', hostAddress = hostBind } = this.options;
    const name = `${this.prefix}-${++this.opened}`;
    const tap = new Tap(target);
    const port = await this.createProxy(name, `${hostAddress}:${await tap.listen(hostBind)}`);
    const address = { host: new URL(this.api.url).hostname, port };
    const link: Link = new Link(this.api, name, address, tap, () => this.links.delete(link));
    this.links.add(link);
    // A reset is a true RST only on connections that opened while such a toxic existed, even a dormant one.
    await this.api.addToxic(
      name,
      'dormant',
      'upstream',
      { type: 'reset_peer', attributes: { timeout: 0 } },
      0,
    );
    return link;
  }

  /** Rejects if Toxiproxy is gone. */
  async check(): Promise<void> {
    await this.api.version();
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.links].map((link) => link.close()));
  }

  private async createProxy(name: string, upstream: string): Promise<number> {
    const { proxyPorts, proxyBind = '127.0.0.1' } = this.options;
    if (!proxyPorts) return this.api.createProxy(name, `${proxyBind}:0`, upstream);

    const [first, last] = proxyPorts;
    const size = last - first + 1;
    for (let tried = 1; ; tried++) {
      const port = first + (this.nextPort++ % size);
      try {
        return await this.api.createProxy(name, `${proxyBind}:${port}`, upstream);
      } catch (cause) {
        if (!(cause instanceof ToxiproxyError)) throw cause;
        if (tried >= size) throw new Error(`No port of --proxy-ports ${first}-${last} is free`, { cause });
      }
    }
  }
}
