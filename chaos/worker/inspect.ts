import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { createBirpc } from 'birpc';
import type { Host } from '../core/host.js';
import { logTail } from '../servers/log-tail.js';
import { forkChild, howItEnded } from './fork-child.js';
import type { InspectSetup, InspectSide, WorkerFacts } from './inspect-main.js';

/** Runs worker files in a process of their own, for what they give `Worker.create`. */
export async function inspect(host: Host, setup: InspectSetup): Promise<WorkerFacts[]> {
  const log = join(host.logFolder, `inspect-${randomUUID()}.log`);
  const { child, channel } = forkChild(new URL('inspect-main.js', import.meta.url), log, setup.env);
  const rpc = createBirpc<InspectSide>({ refused() {} }, channel);
  const ended = once(child, 'exit').then(([code, signal]) => {
    throw new Error(`it ${howItEnded(code as number, signal as string)}:\n${logTail(log)}`);
  });
  return Promise.race([rpc.inspect(setup), ended]).finally(() => child.kill('SIGKILL'));
}
