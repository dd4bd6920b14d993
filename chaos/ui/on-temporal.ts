import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { printable } from '../core/printable.js';
import { findSaga, type FoundSaga } from '../run/find-saga.js';

const MAIN = fileURLToPath(new URL('../cli/main.js', import.meta.url));

/**
 * A simulated trial or a covered plan has no history, so its plan is replayed on Temporal. That run is kept only while
 * it is shown: among the saved ones, other commands would take it for the newest.
 */
export async function onTemporal(
  host: Host,
  { found, folder }: FoundSaga,
  suite?: string,
): Promise<FoundSaga> {
  const why = found.tries > 0 ? 'ran in the simulator' : 'had no trial of its own';
  host.say(printable(`${found.id} ${why}, so it has no history. Running it on Temporal, with today's code.`));
  const output = join(host.logFolder, 'run');
  const flags = [
    `--run=${folder}`,
    `--output=${output}`,
    '--repeat=1',
    ...(suite ? [`--suite=${suite}`] : []),
  ];
  const replay = execaNode(MAIN, ['replay', ...flags, '--', found.id], {
    stdio: ['ignore', 'ignore', 'inherit'],
    ipc: false,
    reject: false,
  });
  host.onClose(() => (replay.kill(), replay));
  if ((await replay).exitCode === 2 || !existsSync(join(output, 'report.json')))
    throw new UsageError(`${found.id} could not be run on Temporal. That needs the suite and its project.`);
  return findSaga(found.id, output);
}
