import { heartbeat } from '@temporalio/activity';
import { HEARTBEAT_MS } from './shared-workflows.js';

/** Tells Temporal that this machine lives, until `work` has ended. */
export function beating<T>(work: Promise<T>): Promise<T> {
  const timer = setInterval(() => heartbeat(), HEARTBEAT_MS);
  return work.finally(() => clearInterval(timer));
}
