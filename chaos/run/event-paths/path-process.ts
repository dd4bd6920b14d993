import { join } from 'node:path';
import { createBirpc, type BirpcReturn } from 'birpc';
import type { EndedTrial } from '../../store/run-folder.js';
import { forkChild, howItEnded } from '../../worker/fork-child.js';
import type { RunOptions } from '../options.js';
import type { RunState } from '../run-state.js';
import type { Job } from '../scheduler/batch-workflow.js';
import type { SuiteEnvironment } from '../suite-environment.js';

export interface PathSide {
  /** Resolves once its clean trials have passed. */
  start(source: string, options: RunOptions, env: NodeJS.ProcessEnv): Promise<void>;
  tryPlan(job: Job): Promise<EndedTrial>;
  stop(): Promise<void>;
}

/** Taken before any suite is loaded, as its `setup` may put the first path's addresses there. */
const ENV = { ...process.env };

/** Starts a process with an event path of its own, on the run's Temporal server. */
export async function startPath(
  { host, raw, options }: Pick<RunState, 'host' | 'raw' | 'options'>,
  { suite, temporal }: Pick<SuiteEnvironment, 'suite' | 'temporal'>,
  number: number,
): Promise<Pick<PathSide, 'tryPlan'>> {
  const output = join(raw.path, `path-${number}`);
  const { child, channel } = forkChild(new URL('path-main.js', import.meta.url), `${output}.log`, {});
  const rpc: BirpcReturn<PathSide> = createBirpc<PathSide>({}, channel);
  child.on('exit', (code, signal) => rpc.$close(new Error(`Its process ${howItEnded(code, signal)}`)));
  host.onClose(() => rpc.stop().finally(() => child.kill('SIGKILL')));

  const { address, namespace } = temporal;
  const own = { output, engine: 'temporal', temporal: address, namespace, maxTime: undefined } as const;
  await rpc.start(suite.loaded.source, { ...options, ...own }, ENV);
  return { tryPlan: (job) => rpc.tryPlan(job) };
}
