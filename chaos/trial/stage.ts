import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Client } from '@temporalio/client';
import { UsageError } from '../errors.js';
import type { Baseline } from '../journal.js';
import type { Host } from '../stack/server.js';
import type { Stack } from '../stack/stack.js';
import type { LoadedSuite } from '../suite/load-suite.js';
import { nearest } from '../suite/nearest.js';
import type { Servers, World } from '../suite/suite.js';
import type { Network } from '../wire/network.js';
import { bundle } from './bundle.js';
import { Replayer } from './replayer.js';
import { Workers } from './workers.js';

/** Everything that a suite's trials need, up and running. */
export interface Stage {
  suite: LoadedSuite;
  world: Servers & World;
  client: Client;
  network: Network;
  workers: Workers;
  replayer: Replayer;
  /** By input. */
  baselines: Map<string, Baseline>;
  fail: (error: unknown) => void;
}

const INTERCEPTORS = fileURLToPath(new URL('../worker/workflow-interceptors.js', import.meta.url));

function checkSteps({ source, definition }: LoadedSuite, activities: string[]): void {
  for (const name of Object.entries(definition.steps).flat()) {
    if (name === null || activities.includes(name)) continue;
    throw new UsageError(`${source}: steps: there is no activity "${name}".${nearest(name, activities)}`);
  }
}

export async function setStage(
  host: Host,
  stack: Stack,
  client: Client,
  suite: LoadedSuite,
  mostAlone: number,
): Promise<Stage> {
  const { definition, source } = suite;

  async function setUpWorld(): Promise<Servers & World> {
    const servers = {
      client,
      databaseUrl: (definition.postgres ? await stack.createDatabase() : undefined)!,
    };
    try {
      const world = await definition.setup?.(servers);
      host.onClose(() => world?.close?.());
      return { ...servers, ...world };
    } catch (cause) {
      throw new UsageError(`${source}: setup failed`, { cause });
    }
  }

  const [world, code] = await Promise.all([
    setUpWorld(),
    bundle({ workflowsPath: suite.workflowsPath, workflowInterceptorModules: [INTERCEPTORS] }).catch(
      (cause: unknown) => {
        throw new UsageError(`${source}: the workflows do not bundle`, { cause });
      },
    ),
  ]);
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-bundle-'));
  host.onClose(() => rm(folder, { recursive: true }));
  const bundleFile = join(folder, 'workflows.js');
  await writeFile(bundleFile, code);

  const { databaseUrl, config } = world;
  const taskQueue = `saga-chaos-${randomBytes(4).toString('hex')}`;
  const setup = {
    suiteFile: suite.file,
    bundleFile,
    temporal: stack.temporal,
    taskQueue,
    databaseUrl,
    config,
  };
  const workers = new Workers(host, stack.network, setup, mostAlone);
  const starting = workers.shared.start();
  const replayer = new Replayer(code);
  host.onClose(() => replayer.close());
  checkSteps(suite, await starting);

  return {
    suite,
    world,
    client,
    network: stack.network,
    workers,
    replayer,
    baselines: new Map(),
    fail: host.fail,
  };
}
