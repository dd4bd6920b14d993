// Stands in for `Worker.create` in every copy of the SDK that a process loads. A shared library may have its own.
import Module, { createRequire } from 'node:module';
import type { WorkerOptions } from '@temporalio/worker';
import type { TemporalServer } from '../servers/temporal.js';

type WorkerSdk = typeof import('@temporalio/worker');
type ClientSdk = typeof import('@temporalio/client');

const SDK = /[\\/]@temporalio[\\/](worker|client)[\\/]lib[\\/]index\.js$/;

export const never = (): Promise<never> => new Promise(() => {});

/** Whatever address the code names, its connections go to the run's server. */
function redirect(connection: object, { address, security }: TemporalServer): void {
  const owner = connection as Record<string, ((options: object) => unknown) | undefined>;
  for (const name of ['connect', 'lazy']) {
    const original = owner[name]?.bind(owner);
    if (original) owner[name] = () => original({ address, ...security });
  }
}

/** `hear` is given each worker's options. None of those workers runs. */
export function catchWorkers(temporal: TemporalServer, hear: (options: WorkerOptions) => void): void {
  Object.assign(process.env, { TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: temporal.namespace });
  function hook(module?: NodeJS.Module): void {
    const [, name] = SDK.exec(module?.filename ?? '') ?? [];
    if (name === 'client') redirect((module!.exports as ClientSdk).Connection, temporal);
    if (name !== 'worker') return;
    const { Worker, Runtime, NativeConnection } = module!.exports as WorkerSdk;
    redirect(NativeConnection, temporal);
    Runtime.install = () => Runtime.instance();
    Worker.create = (options) => {
      hear(options);
      const getState = (): string => 'RUNNING';
      return Promise.resolve({ options, getState, run: never, runUntil: never, shutdown() {} } as never);
    };
  }

  const loaded = Object.values(createRequire(import.meta.url).cache).filter((module) => module?.loaded);
  loaded.forEach(hook);
  const prototype = Module.prototype as unknown as { load: (this: NodeJS.Module, file: string) => void };
  const { load } = prototype;
  prototype.load = function (file) {
    load.call(this, file);
    hook(this);
  };
}
