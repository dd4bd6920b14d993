import { poll, succeeds } from '../core/wait.js';
import type { Address } from './address.js';
import type { Tap } from './tap.js';
import type { Stream, Toxic, ToxiproxyApi } from './toxiproxy-api.js';

/**
 * One caller's way to one service: caller -> Toxiproxy -> tap -> service. A toxic applies to every
 * connection of its proxy, so a proxy per connection is what keeps a fault to its own trial.
 */
export class Link {
  private toxics = 0;
  private closing?: Promise<void>;

  constructor(
    private readonly api: ToxiproxyApi,
    private readonly proxy: string,
    /** Where the caller dials. */
    readonly address: Address,
    readonly tap: Tap,
    private readonly onClosed: () => void,
  ) {}

  /** Returns the function that removes the toxic. */
  async addToxic(stream: Stream, toxic: Toxic): Promise<() => Promise<void>> {
    const name = `toxic-${++this.toxics}`;
    await this.whileOpen(() => this.api.addToxic(this.proxy, name, stream, toxic, 1));
    return () => this.whileOpen(() => this.api.removeToxic(this.proxy, name));
  }

  disable(): Promise<void> {
    return this.whileOpen(() => this.api.switchProxy(this.proxy, false));
  }

  async enable(): Promise<void> {
    const enable = (): Promise<void> => this.whileOpen(() => this.api.switchProxy(this.proxy, true));
    // Meanwhile its port may have been lent to some outgoing connection.
    const enabled = await poll(10_000, () => succeeds(enable()));
    if (!enabled) await enable();
  }

  /** Also ends its connections, which heals whatever was done to them. */
  close(): Promise<void> {
    return (this.closing ??= this.api.deleteProxy(this.proxy).finally(() => {
      this.tap.close();
      this.onClosed();
    }));
  }

  /** The caller can hang up at any moment, and its link goes with it. */
  private async whileOpen(change: () => Promise<void>): Promise<void> {
    if (this.closing) return;
    await change().catch((error: unknown) => {
      if (!this.closing) throw error;
    });
  }
}
