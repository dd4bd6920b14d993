import type { Fault } from '../core/plan.js';
import type { Level } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import type { Candidate } from './candidates.js';
import { operationId, type OperationOutline, type Outline } from './outline.js';

/** The trial that stands for a plan, and the outcome that it foretells. */
export interface Cover {
  trial: Trial;
  outcome: string;
}

/** `keys` name what a plan's trial would show. Plans that have a key in common need only one. */
export interface Decision {
  cover?: Cover;
  keys: string[];
}

/** A plan that the search has come to, with the level that counts it. */
export interface Due extends Candidate {
  level: Level;
  state: 'open' | 'waiting' | 'started' | 'ran' | 'covered';
  /** The outline of the trial to which it adds a fault. With none, nothing can stand for it. */
  parent?: Outline;
  /** It gets a trial of its own, whatever could cover it. */
  single?: boolean;
  /** The same fault on the other rounds of a loop, of which this is the middle one. */
  alike?: Due[];
  /** Set once it has been covered. It stays if the plan then runs after all. */
  cover?: Cover;
}

export const lastFault = ({ plan }: Candidate): Fault => plan.faults.at(-1)!;

/** The operation that its last fault lands on, as that went without the fault. */
export function operationOf(due: Due): OperationOutline | undefined {
  return due.parent?.operations.get(operationId(lastFault(due).at));
}
