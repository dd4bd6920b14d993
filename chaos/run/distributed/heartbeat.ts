import { heartbeat } from '@temporalio/activity';
import { HEARTBEAT_MS } from './workflows.js';

/** Tells Temporal that this machine lives, until `work` has ended. */
export function withHeartbeat<T>(work: Promise<T>): Promise<T> {
  const timer = setInterval(() => heartbeat(), HEARTBEAT_MS);
  return work.finally(() => clearInterval(timer));
}
