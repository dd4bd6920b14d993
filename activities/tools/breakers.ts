import { channel } from 'node:diagnostics_channel';
import { toolError } from '../../workflows/agent/tool-failure.js';

interface Circuit {
  failures: number;
  /** Set while it is open. */
  open?: { until: number; coolDownMs: number; goodProbes: number; probing?: boolean };
}

export type BreakerState = 'open' | 'probing';

/** One lucky answer from a sick service does not bring all its callers back. */
const PROBES = 2;
const LONGEST_COOL_DOWNS = 8;

/** Hears `{ name, state }` whenever a breaker opens, probes or closes. */
const changes = channel('saga-chaos:breaker');

/** Circuit breakers by name. A healthy one takes no memory. */
export class Breakers {
  private readonly circuits = new Map<string, Circuit>();

  constructor(
    private readonly failuresToOpen: number,
    private readonly coolDownMs: number,
  ) {}

  /** Those that are not closed. */
  states(): Record<string, BreakerState> {
    const states: Record<string, BreakerState> = {};
    for (const [name, { open }] of this.circuits)
      if (open) states[name] = Date.now() < open.until ? 'open' : 'probing';
    return states;
  }

  /** Throws if the call may not be made. Otherwise returns the function that is told how it went. */
  admit(name: string): (healthy: boolean) => void {
    const open = this.circuits.get(name)?.open;
    if (!open) return (healthy) => this.count(name, healthy);

    const waitMs = open.probing ? this.coolDownMs : open.until - Date.now();
    if (waitMs > 0) throw toolError({ error: 'circuit-open', retryAfterMs: waitMs });
    open.probing = true;
    changes.publish({ name, state: 'probing' });
    return (healthy) => {
      open.probing = false;
      if (healthy) {
        if (++open.goodProbes < PROBES) return;
        this.circuits.delete(name);
        return changes.publish({ name, state: 'closed' });
      }
      const coolDownMs = Math.min(2 * open.coolDownMs, LONGEST_COOL_DOWNS * this.coolDownMs);
      Object.assign(open, { coolDownMs, until: Date.now() + coolDownMs, goodProbes: 0 });
      changes.publish({ name, state: 'open' });
    };
  }

  private count(name: string, healthy: boolean): void {
    const circuit = this.circuits.get(name) ?? { failures: 0 };
    // Calls that were under way when it opened neither close it nor keep it open for longer.
    if (circuit.open) return;
    if (healthy) return void this.circuits.delete(name);
    this.circuits.set(name, circuit);
    if (++circuit.failures < this.failuresToOpen) return;
    circuit.open = { until: Date.now() + this.coolDownMs, coolDownMs: this.coolDownMs, goodProbes: 0 };
    changes.publish({ name, state: 'open' });
  }
}
