import { channel } from 'node:diagnostics_channel';
import { toolError } from '../../workflows/agent/tool-failure.js';
import { requireWholeNumbers } from '../check-options.js';
import { failureWindows } from './failure-window.js';
import type { FailureWindow, FailureWindowOptions } from './failure-window.js';
import { countBreaker } from './metrics.js';

export interface BreakerOptions extends FailureWindowOptions {
  /** How long a breaker stays open before the first probe. @default 5000 */
  coolDownMs?: number;
}

export type BreakerState = 'open' | 'probing';

/** Is told how a call went. */
export type Report = (healthy: boolean) => void;

interface Circuit {
  name: string;
  origin: string;
  window: FailureWindow;
  usedAt: number;
  /** As last announced. */
  state: BreakerState | 'closed';
  /** Set unless it is closed. */
  open?: { until: number; coolDownMs: number; goodProbes: number; probing?: boolean };
}

/** One lucky answer from a sick service does not bring all its callers back. */
const PROBES = 2;
const LONGEST_COOL_DOWNS = 8;
/** There may be a partition for each workflow, so a breaker that nobody has used for this long is forgotten. */
const IDLE_MS = 600_000;

/** Hears `{ name, state }` whenever a breaker opens, probes or closes. */
const changes = channel('saga-chaos:breaker');

function announce(circuit: Circuit, state: Circuit['state']): void {
  if (circuit.state === state) return;
  if (circuit.state !== 'closed') countBreaker(circuit.origin, circuit.state, -1);
  if (state !== 'closed') countBreaker(circuit.origin, state, 1);
  circuit.state = state;
  changes.publish({ name: circuit.name, state });
}

function open(circuit: Circuit, coolDownMs: number): void {
  circuit.open = { until: Date.now() + coolDownMs, coolDownMs, goodProbes: 0 };
  announce(circuit, 'open');
}

/** A circuit breaker for each origin and partition. */
export class Breakers {
  /** By name, the least recently used first. */
  private readonly circuits = new Map<string, Circuit>();
  private readonly newWindow: () => FailureWindow;
  private readonly coolDownMs: number;

  constructor(options: BreakerOptions) {
    const { coolDownMs = 5000 } = options;
    requireWholeNumbers({ coolDownMs });
    this.coolDownMs = coolDownMs;
    this.newWindow = failureWindows(options);
  }

  /** Those that are not closed. */
  states(): Record<string, BreakerState> {
    const states: Record<string, BreakerState> = {};
    for (const [name, { open }] of this.circuits)
      if (open) states[name] = Date.now() < open.until ? 'open' : 'probing';
    return states;
  }

  /** Throws if the call may not be made. */
  admit(origin: string, partition?: string): Report {
    this.forgetIdle();
    const circuit = this.use(origin, partition);
    if (circuit.open) return this.probe(circuit, circuit.open);

    const { window } = circuit;
    const end = window.begin();
    return (healthy) => {
      // Calls that were under way when it opened are in the old window, and have no more say.
      if (!end(healthy) || window !== circuit.window) return;
      circuit.window = this.newWindow();
      open(circuit, this.coolDownMs);
    };
  }

  private probe(circuit: Circuit, opened: NonNullable<Circuit['open']>): Report {
    const waitMs = opened.probing ? this.coolDownMs : opened.until - Date.now();
    if (waitMs > 0) throw toolError({ error: 'circuit-open', retryAfterMs: waitMs });
    opened.probing = true;
    announce(circuit, 'probing');
    return (healthy) => {
      opened.probing = false;
      if (!healthy)
        return open(circuit, Math.min(2 * opened.coolDownMs, LONGEST_COOL_DOWNS * this.coolDownMs));
      if (++opened.goodProbes < PROBES) return;
      circuit.open = undefined;
      announce(circuit, 'closed');
    };
  }

  private use(origin: string, partition?: string): Circuit {
    const name = partition ? `${origin} ${partition}` : origin;
    const circuit = this.circuits.get(name) ?? {
      name,
      origin,
      window: this.newWindow(),
      usedAt: 0,
      state: 'closed',
    };
    circuit.usedAt = Date.now();
    this.circuits.delete(name);
    this.circuits.set(name, circuit);
    return circuit;
  }

  private forgetIdle(): void {
    const longAgo = Date.now() - IDLE_MS;
    for (const circuit of this.circuits.values()) {
      const { usedAt, window, open } = circuit;
      if (usedAt > longAgo) return;
      if (window.busy || (open && (open.probing || open.until > longAgo))) continue;
      this.circuits.delete(circuit.name);
      announce(circuit, 'closed');
    }
  }
}
