// Stands in for `Worker.create` in every copy of the SDK that a process loads. A shared library may have its own.
import Module, { createRequire } from 'node:module';
import type { Payload } from '@temporalio/common';
import type { WorkerOptions } from '@temporalio/worker';
import { attributeTypes } from '../core/attribute-types.js';
import type { TemporalServer } from '../servers/temporal.js';

type WorkerSdk = typeof import('@temporalio/worker');
type ClientSdk = typeof import('@temporalio/client');

export type Register = (types: Record<string, string>) => Promise<void>;
type Request = { namespace?: string; searchAttributes?: { indexedFields?: Record<string, Payload> } };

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

/** Likewise for its namespace. An activity may also set search attributes, which the server has to know first. */
function adaptRequests({ Connection }: ClientSdk, namespace: string, register?: Register): void {
  const lazy = Connection.lazy.bind(Connection);
  Connection.lazy = (options) => {
    const connection = lazy(options);
    const service = connection.workflowService as unknown as Record<string, unknown>;
    for (const name in service) {
      if (typeof service[name] !== 'function') continue;
      const call = (service[name] as (...args: unknown[]) => unknown).bind(service);
      service[name] = (request?: Request, ...rest: unknown[]) => {
        if (!request?.namespace) return call(request, ...rest);
        const send = (): unknown => call({ ...request, namespace }, ...rest);
        const fields = Object.entries(request.searchAttributes?.indexedFields ?? {});
        return register && fields.length > 0 ? register(attributeTypes(fields)).then(send) : send();
      };
    }
    return connection;
  };
}

/** `hear` is given each worker's options. None of those workers runs. */
export function catchWorkers(
  temporal: TemporalServer,
  hear: (options: WorkerOptions) => void,
  register?: Register,
): void {
  Object.assign(process.env, { TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: temporal.namespace });
  function hook(module?: NodeJS.Module): void {
    const [, name] = SDK.exec(module?.filename ?? '') ?? [];
    if (name === 'client') redirect((module!.exports as ClientSdk).Connection, temporal);
    if (name === 'client') adaptRequests(module!.exports as ClientSdk, temporal.namespace, register);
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
