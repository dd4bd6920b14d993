import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { UsageError } from '../core/errors.js';
import { printable } from '../core/printable.js';
import { findSaga, type FoundSaga } from '../run/find-saga.js';
import { newRun } from '../store/runs.js';

const MAIN = fileURLToPath(new URL('../cli/main.js', import.meta.url));

/** A simulated trial or a covered plan has no history, so its plan is replayed on Temporal, as a run of its own. */
export async function onTemporal({ found, folder }: FoundSaga, suite?: string): Promise<FoundSaga> {
  const why = found.tries > 0 ? 'ran in the simulator' : 'had no trial of its own';
  console.error(printable(`${found.id} ${why}, so it has no history. Running it on Temporal.`));
  const output = newRun(true);
  const flags = [
    `--run=${folder}`,
    `--output=${output}`,
    '--repeat=1',
    ...(suite ? [`--suite=${suite}`] : []),
  ];
  const { exitCode } = await execaNode(MAIN, ['replay', ...flags, '--', found.id], {
    stdio: ['ignore', 'ignore', 'inherit'],
    ipc: false,
    reject: false,
  });
  if (exitCode === 2 || !existsSync(join(output, 'report.json')))
    throw new UsageError(`${found.id} could not be run on Temporal. That needs the suite and its project.`);
  return findSaga(found.id, output);
}
