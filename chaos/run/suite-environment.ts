import type { Client } from '@temporalio/client';
import type { Listening } from '../engines/command/command-process.js';
import type { TemporalProxy } from '../engines/command/temporal-proxy.js';
import type { WorkerPair } from '../engines/deploy/deploy-engine.js';
import type { TaskSwitch } from '../engines/deploy/task-switch.js';
import type { Simulator } from '../engines/simulated/simulated-engine.js';
import type { WorkflowCode } from '../engines/temporal/workflow-sources.js';
import type { TemporalServer } from '../servers/temporal.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { RunningSuite } from '../suite/running-suite.js';
import type { TrialContext } from '../trial/trial-context.js';
import type { StandInOptions } from './start-stand-ins.js';

/** Everything that a suite's trials need, up and running. */
export interface SuiteEnvironment extends TrialContext {
  /** Set if it was asked for. `engine` is Temporal's either way. */
  simulator?: Simulator;
  temporal: TemporalServer;
  realWaits: boolean;
  /** How long all this took to start. */
  startMs?: number;
  /** The names of those that its worker has. A worker's command may not tell. */
  activities: string[];
  /** The first process of a worker's command. */
  command?: { proxy: TemporalProxy; listening(): Listening };
  /** What its processes were kept from, or did out of the harness's sight. */
  notes: Iterable<string>;
  workflowSources: () => WorkflowCode;
  /** Makes an earlier suite's worker and one more of this suite's, on queues of their own. Their sagas are of `suite`. */
  startPair(old: LoadedSuite, suite: RunningSuite, tasks: TaskSwitch): Promise<WorkerPair>;
}

export interface EnvironmentOptions {
  connection: Client['connection'];
  /** How many workers may run a trial of their own at once. */
  mostAlone: number;
  realWaits: boolean;
  simulated?: boolean;
  experiment?: string;
  /** Further task queues for the shared worker. */
  moreQueues?: string[];
  standIns?: StandInOptions;
}
