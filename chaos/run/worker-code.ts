import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { adaptBundle, bundleSuite, type Harness } from '../engines/temporal/bundle.js';
import type { TemporalServer } from '../servers/temporal.js';
import type { StandIns } from '../stand-ins/stand-ins.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { Servers } from '../suite/contexts.js';
import { inspect } from '../worker/inspect.js';
import type { WorkerSetup } from '../worker/rpc.js';

interface Surroundings {
  temporal: TemporalServer;
  hosts: string[];
  started: Promise<{ world: Servers; standIns: StandIns }>;
}

/** Bundles a suite's workflows. `files` are what a worker process is to load. */
export async function workerCode(
  host: Host,
  suite: LoadedSuite,
  harness: Harness,
  { temporal, hosts, started }: Surroundings,
): Promise<{
  code: string;
  files: Pick<WorkerSetup, 'suiteFile' | 'workerFiles' | 'workerArgs' | 'bundleFile'>;
}> {
  const { definition, workerFiles, workflowsPath } = suite;
  const { workerArgs } = definition;
  async function bundle(): Promise<string> {
    // A `prepare` command may build what the workflows import.
    if (definition.prepare) await started;
    if (!definition.bundleFromWorker)
      return bundleSuite({ ...suite, workflowsPath: workflowsPath! }, harness);
    // The worker's file may need its services before it comes to `Worker.create`.
    const { world, standIns } = await started;
    const workers = await inspect(host, {
      workerFiles,
      workerArgs,
      temporal,
      env: world.env,
      hosts,
      standIns: standIns.routes,
    });
    const bundles = workers.flatMap(({ bundle }) => bundle ?? []);
    if (!bundles[0]) throw new Error('bundleFromWorker: the worker is given no workflowBundle');
    return adaptBundle(bundles.find((each) => each.includes(definition.workflow)) ?? bundles[0], harness);
  }
  const code = await bundle().catch((cause: unknown) => {
    throw new UsageError(`${suite.source}: the workflows do not bundle`, { cause });
  });
  await started;
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-bundle-'));
  host.onClose(() => rm(folder, { recursive: true }));
  const bundleFile = join(folder, 'workflows.js');
  await writeFile(bundleFile, code);
  return { code, files: { suiteFile: suite.file, workerFiles, workerArgs, bundleFile } };
}
