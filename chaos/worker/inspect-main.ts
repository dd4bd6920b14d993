// A process that only finds out what a project's worker file gives `Worker.create`.
import type { WorkerOptions } from '@temporalio/worker';
import { createBirpc } from 'birpc';
import type { StandInRoutes } from '../network/stand-in-name.js';
import type { TemporalServer } from '../servers/temporal.js';
import { joinHarness } from './fork-child.js';
import { hookHttpClients } from './hooks/http-clients.js';
import { Sockets, type SocketsHarness } from './hooks/sockets.js';
import { projectWorkers } from './project-worker.js';

export interface InspectSetup {
  workerFile: string;
  temporal: TemporalServer;
  env: Record<string, string>;
  hosts: string[];
  standIns: StandInRoutes;
}

/** The part of a worker's options that can be written into a suite. */
export interface WorkerFacts {
  activities: string[];
  hasWorkflows: boolean;
  workflowsPath?: string;
  payloadConverterPath?: string;
  failureConverterPath?: string;
  workflowModules?: string[];
  ignoreModules?: string[];
  /** The options that it has and that are code, so that only the user can carry them over. */
  asCode: string[];
}

export interface InspectSide {
  inspect(setup: InspectSetup): Promise<WorkerFacts[]>;
}

async function factsOf(given: WorkerOptions): Promise<WorkerFacts> {
  let options = given;
  for (const plugin of given.plugins ?? []) options = (await plugin.configureWorker?.(options)) ?? options;
  const { workflowsPath, dataConverter, interceptors, bundlerOptions } = options;
  const { payloadConverterPath, failureConverterPath } = dataConverter ?? {};
  return {
    activities: Object.keys(options.activities ?? {}),
    hasWorkflows: Boolean(workflowsPath ?? options.workflowBundle),
    ...{ workflowsPath, payloadConverterPath, failureConverterPath },
    workflowModules: interceptors?.workflowModules,
    ignoreModules: bundlerOptions?.ignoreModules,
    asCode: bundlerOptions?.webpackConfigHook ? ['bundlerOptions.webpackConfigHook'] : [],
  };
}

const harness: SocketsHarness = createBirpc<SocketsHarness, InspectSide>(
  {
    async inspect({ workerFile, temporal, env, hosts, standIns }) {
      Object.assign(process.env, env);
      hookHttpClients(workerFile, new Sockets(harness, { hosts, proxies: {} }), standIns);
      return Promise.all((await projectWorkers([workerFile], temporal)).map(factsOf));
    },
  },
  joinHarness(),
);
