import { standInRemedy } from '../../../network/stand-in-name.js';
import { remedyFor } from '../../../sandbox/destinations.js';
import type { Ran } from '../../../worker/rpc.js';

/** What a confined worker tried to reach and could not, each as it would be written in `hosts`. */
export class Refusals {
  private readonly refused = new Map<string, { at: number; inBackground: boolean }>();
  private readonly connectedTo = new Set<string>();

  /** `isBusy`: some activity is running. */
  constructor(private readonly isBusy: () => boolean) {}

  add(entry: string): void {
    const inBackground = this.refused.get(entry)?.inBackground || !this.isBusy();
    this.refused.set(entry, { at: performance.now(), inBackground });
  }

  /** Only some ports are listened on. So a name counts as refused until a connection to it arrives. */
  lookedUp(name: string): void {
    if (!this.connectedTo.has(name)) this.add(`${name}:PORT`);
  }

  connected(name: string): void {
    this.connectedTo.add(name);
    this.refused.delete(`${name}:PORT`);
  }

  get all(): string[] {
    return [...this.refused.keys()];
  }

  /** Those that an attempt which began then may have met. The worker also tries some by itself, such as telemetry. */
  since(began: number): Pick<Ran, 'refusedHost' | 'refusedBeside'> {
    const met = [...this.refused].filter(([, { at }]) => at >= began);
    return {
      refusedHost: met.find(([, { inBackground }]) => !inBackground)?.[0],
      refusedBeside: met[0]?.[0],
    };
  }

  /** Lines for an error about the worker. */
  explain(): string {
    return this.all
      .slice(0, 2)
      .map(
        (entry) => `\nIt was refused a connection to ${entry}.\n${standInRemedy(entry)}\n${remedyFor(entry)}`,
      )
      .join('');
  }
}
