import type { WorkerCommand } from '../core/worker-command.js';
import type { Suite } from '../suite/suite.js';
import type { WorkerFacts } from '../worker/inspect-main.js';
import type { Agent } from './agent-text.js';
import type { KeptCode } from './earlier-suite.js';
import type { OutcomeCode } from './outcome.js';
import type { Pairing } from './pair-steps.js';
import type { ServiceProposal } from './service-faults.js';
import type { Services } from './services.js';
import type { FoundWorkflow } from './workflows.js';

/** What is known of a workflow that did not end. */
export interface Entity {
  setting: Suite['entity'];
  /** It was seen to do its work over again. Otherwise only the user can say that it is meant to stay open. */
  isSeen: boolean;
  /** What was seen of it. */
  reason: string;
}

/** What is known of a suite so far. */
export interface Draft {
  workflow: FoundWorkflow;
  /** The project's other workflows. */
  others: string[];
  /** The worker's activities that only a library's code names, as those of its interceptors. */
  foreign?: string[];
  /** The project's worker, or else the code for `activities`. */
  worker?: { files: string[]; args?: string[]; facts: WorkerFacts };
  activities?: string;
  /** In place of both, for a worker in another language. */
  command?: WorkerCommand;
  /** A result for each activity, if the real ones cannot run. */
  stubs?: Record<string, unknown>;
  /** What the project seemed to need, and was left out since it failed. */
  leftOut: string[];
  services: Services;
  /** The commands that build the project. They go before the others of `prepare`. */
  builds?: string[];
  /** The code of the arguments. */
  input: string;
  /** From an earlier suite. Its input is tried first. */
  kept?: KeptCode;
  /** It has ids of each trial's own, and yet the saga changes a row that all trials share. */
  freshData?: boolean;
  interacts: boolean;
  /** Set if it calls a model. */
  agent?: Agent;
  /** Set if it does not end. */
  entity?: Entity;
  /** Why the saga does not complete, even with no fault. */
  neverCompletes?: string;
  /** It does not, although nothing was seen to fail. */
  lacksData?: boolean;
  /** The activities that its workflow names, and that never ran. */
  unreached?: string[];
  /** How many steps the clean trial came to. */
  reached: number;
  outcome: OutcomeCode;
  pairing: Pairing;
  /** The faults for which its services' replies leave room. */
  serviceFaults?: ServiceProposal[];
  /** The lines that propose two sagas on the same data. */
  twoSagas?: string[];
}
