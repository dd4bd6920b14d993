import type { Limits, Steps } from '../core/journal.js';
import type { Fault, Plan, Point } from '../core/plan.js';
import type { Hit } from '../faults/fault-kind.js';
import type { Address } from '../network/address.js';
import type { Network } from '../network/network.js';
import type { WorkerProcess } from '../worker/worker-process.js';

export interface TrialSetting {
  /** The trial's identity, from which the suite makes its data. */
  id: string;
  plan: Plan;
  /** For an experiment's saga. `draw` may give an HTTP call a fault, which joins the plan. */
  load?: { name: string; faults: string[]; draw: (at: Point) => Fault | undefined };
  steps: Steps;
  worker: WorkerProcess;
  network: Network;
  proxies: string[];
  serviceAt: (target: Address) => string;
  /** Set if HTTP calls go through the interceptor. */
  limits?: Limits;
  /** Where to note an activity that needs more time than it was given. */
  slowMs: Record<string, number>;
  saga: Hit['saga'];
  companion: Hit['companion'];
  fail: (error: unknown) => void;
}
