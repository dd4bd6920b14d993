import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Interruption } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { deferred } from '../core/wait.js';
import { Secrets } from '../store/secrets.js';
import { CleanUps } from './clean-ups.js';

/** For a command that starts servers and keeps no run. It ends with `work`, on a failure, or on a signal. */
export async function withTemporaryHost(
  work: (host: Host, cleanUps: CleanUps) => Promise<void>,
): Promise<void> {
  const stopped = deferred<unknown>();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => stopped.resolve(new Interruption(`Interrupted by ${signal}`)));
  process.on('uncaughtException', stopped.resolve);

  const cleanUps = new CleanUps(console.error);
  const logFolder = await mkdtemp(join(tmpdir(), 'saga-chaos-logs-'));
  cleanUps.add(() => rm(logFolder, { recursive: true, force: true }));
  work(
    { logFolder, secrets: new Secrets(), say: console.error, onClose: cleanUps.add, fail: stopped.resolve },
    cleanUps,
  ).then(stopped.resolve, stopped.resolve);
  const error = await stopped.promise;
  await cleanUps.run();
  if (error) throw error as Error;
}
