import type { Host } from '../core/host.js';
import { TEMPORAL_PORT } from '../sandbox/destinations.js';
import { readRefusals } from '../sandbox/refusal-log.js';
import type { Confinement } from '../sandbox/sandbox.js';
import { allow } from '../servers/confine.js';
import type { RunServers } from '../servers/servers.js';
import type { StoreUrls } from '../suite/contexts.js';
import { destinationsOf, usualPorts } from './destinations.js';

const LOOK_MS = 250;

/** What a suite's `prepare` commands and web servers can reach, and what they were refused. */
export class ServiceNetwork {
  confinement?: Confinement;
  private latest?: Parameters<ServiceNetwork['open']>;
  private final?: string[];
  private written: Promise<unknown> = Promise.resolve();

  constructor(private readonly servers: Pick<RunServers, 'confine' | 'temporal'>) {}

  /** For a web server that does not look on Temporal's usual port. */
  get variables(): Record<string, string> {
    const { address, namespace } = this.servers.temporal;
    return { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace };
  }

  async confine(host: Host, [command]: string[]): Promise<void> {
    if (command === undefined) return;
    this.confinement = await this.servers.confine(host, command);
    // The summary is written after the folder has gone.
    host.onClose(() => (this.final = this.refused()));
  }

  async open(hosts: string[], stores: StoreUrls): Promise<void> {
    const { confinement } = this;
    if (!confinement) return;
    this.latest = [hosts, stores];
    const usual = { ...usualPorts(stores), [TEMPORAL_PORT]: `grpc://${this.servers.temporal.address}` };
    await (this.written = this.written.then(() => allow(confinement, destinationsOf(hosts, usual))));
  }

  /** Takes in whatever the harness's processes have begun to listen on since. */
  async refresh(): Promise<void> {
    if (this.latest) await this.open(...this.latest);
  }

  /** Likewise all through `work`, which may start a server and then have a web server call it. */
  async during<T>(work: Promise<T>): Promise<T> {
    // A failure stays in `written`, and so comes out of the next `open`.
    const timer = setInterval(() => void this.refresh().catch(() => {}), LOOK_MS);
    return work.finally(() => clearInterval(timer));
  }

  /** As they would be written in `hosts`. `since` is a time by `Date.now`. */
  refused(since = 0): string[] {
    return this.final ?? (this.confinement ? readRefusals(this.confinement, since) : []);
  }
}
