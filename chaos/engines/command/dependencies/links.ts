import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { Traffic } from '../../../core/attempt.js';
import type { WorkerLinks } from '../../../faults/contexts.js';
import type { Address } from '../../../network/address.js';
import type { Link } from '../../../network/link.js';
import type { Network } from '../../../network/network.js';

type Watcher = Parameters<WorkerLinks['eachLink']>[0];

/** The links of a worker's long-lived connections. */
export class Links {
  readonly open = new Map<number, { link: Link; proxy?: string }>();
  private readonly watchers = new Set<Watcher>();
  private readonly proxied: [name: string, socket: Socket][] = [];
  private opened = 0;

  constructor(private readonly network: Network) {}

  /** Connects through a link of its own, which closes with the connection. */
  async dial(target: Address, proxy?: string): Promise<{ id: number; socket: Socket }> {
    const link = await this.network.openLink(target);
    const id = ++this.opened;
    this.open.set(id, { link, proxy });
    await Promise.all([...this.watchers].map((watcher) => watcher(link, proxy)));
    const socket = connect({ ...link.address, noDelay: true }).on('error', () => {});
    // If Toxiproxy is gone, the run says so by itself.
    socket.on('close', () => void (this.open.delete(id), link.close().catch(() => {})));
    if (proxy) this.proxied.push([proxy, socket]);
    await once(socket, 'connect');
    return { id, socket };
  }

  async each(watcher: Watcher): Promise<() => void> {
    this.watchers.add(watcher);
    await Promise.all([...this.open.values()].map(({ link, proxy }) => watcher(link, proxy)));
    return () => this.watchers.delete(watcher);
  }

  /** All bytes so far on one of the suite's `proxies`. */
  traffic(proxy: string): Traffic {
    const sockets = this.proxied.flatMap(([name, socket]) => (name === proxy ? socket : []));
    return {
      sent: sockets.reduce((sum, socket) => sum + socket.bytesWritten, 0),
      received: sockets.reduce((sum, socket) => sum + socket.bytesRead, 0),
    };
  }

  sentByProxy(): Map<string, number> {
    const names = new Set(this.proxied.map(([name]) => name));
    return new Map([...names].map((name) => [name, this.traffic(name).sent]));
  }
}
