import type { Baseline } from '../core/baseline.js';
import type { SecretKeeper } from '../core/host.js';
import type { Journal } from '../core/journal.js';
import type { Fault, Plan, Point } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import type { Invariant } from '../invariants/invariant.js';
import type { Network } from '../network/network.js';
import type { StandIns } from '../stand-ins/stand-ins.js';
import type { RunningSuite } from '../suite/running-suite.js';
import type { Engine } from './engine.js';
import type { EventPath } from './events/event-path.js';
import type { ObservedTimings } from './observed-timings.js';
import type { FreshData } from './stores/fresh-data.js';
import type { StoreWatch } from './stores/store-watch.js';
import type { MessageRouter } from './timing/message-router.js';

/** What all trials of a suite share. */
export interface TrialContext {
  /** An attempt that waits only for a call that will get no answer has its own timers moved on, if the engine can. */
  skipsWaits?: boolean;
  suite: RunningSuite;
  invariants: Invariant[];
  engine: Engine;
  network: Network;
  path?: EventPath;
  /** Set if the suite has a store. */
  stores?: StoreWatch;
  data?: FreshData;
  standIns?: StandIns;
  /** Set with `--deploy-from`. */
  deploys?: Deploys;
  messageRouter: MessageRouter;
  /** By input. */
  baselines: Map<string, Baseline>;
  timings: ObservedTimings;
  /** The addresses that the suite's web servers were refused since a time by `Date.now`. */
  refusedToServices?: (since: number) => string[];
  secrets?: SecretKeeper;
  fail: (error: unknown) => void;
}

/** The earlier code, for the plans that have a deploy. */
export interface Deploys {
  ref: string;
  /** Where such a plan runs. */
  context: TrialContext;
  /** The inputs that its suite has. */
  inputs: string[];
  /** The types of workflow that it was seen to pin to itself. */
  pinned: Set<string>;
  /** Runs a plan less its deploy, and so on the earlier code alone. */
  onOldCode(plan: Plan): Promise<{ trial: Trial; execution: { journal: Journal } }>;
}

/** For an experiment's saga. `draw` may give an HTTP call a fault, which joins the plan. */
export interface Load {
  name: string;
  faults: string[];
  draw: (at: Point) => Fault | undefined;
}
