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

type Connection = { workflowService?: Record<string, unknown> };

/** Its requests go to the run's namespace. An activity may also set search attributes, which the server has to know first. */
function adapted(connection: Connection, namespace: string, register?: Register): Connection {
  const service = connection.workflowService;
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
}

/** Whatever address the code names, its connections go to the run's server. */
function redirect(kind: object, { address, security, namespace }: TemporalServer, register?: Register): void {
  const owner = kind as Record<string, ((options: object) => Connection | Promise<Connection>) | undefined>;
  const adapt = (connection: Connection): Connection => adapted(connection, namespace, register);
  for (const name of ['connect', 'lazy']) {
    const original = owner[name]?.bind(owner);
    if (!original) continue;
    owner[name] = () => {
      const made = original({ address, ...security });
      return made instanceof Promise ? made.then(adapt) : adapt(made);
    };
  }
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
    if (name === 'client') redirect((module!.exports as ClientSdk).Connection, temporal, register);
    if (name !== 'worker') return;
    const { Worker, Runtime, NativeConnection } = module!.exports as WorkerSdk;
    redirect(NativeConnection, temporal, register);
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
