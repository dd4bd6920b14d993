// Runs the project's own worker file as far as `Worker.create`, and takes what it would have been given.
import Module from 'node:module';
import { Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { WorkerOptions } from '@temporalio/worker';
import { isRecord } from '../core/garbage.js';
import { poll } from '../core/wait.js';
import type { TemporalServer } from '../servers/temporal.js';
import { isEsModule, loadTypeScriptFor } from '../suite/import-suite.js';
import { copiesOf } from './hooks/copies-of.js';

type Sdk = typeof import('@temporalio/worker');

/** For further workers that the file starts. */
const SETTLE_MS = 300;
const UNCALLED_MS = 1500;
const LONGEST_MS = 60_000;

/** An application that serves and has been idle for this long has finished starting. */
const IDLE_MS = 5000;

let listens = 0;

const never = (): Promise<never> => new Promise(() => {});

/** Whatever address the file names, its connections go to the run's server. */
function redirectConnections(file: string, { address, namespace, security }: TemporalServer): void {
  Object.assign(process.env, { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace });
  const owners = [
    ...[...copiesOf<Sdk>('@temporalio/worker', file)].map((sdk) => sdk.NativeConnection),
    ...[...copiesOf<typeof import('@temporalio/client')>('@temporalio/client', file)].map(
      (sdk) => sdk.Connection,
    ),
  ] as unknown as Record<string, ((options: object) => unknown) | undefined>[];
  for (const owner of owners) {
    for (const name of ['connect', 'lazy']) {
      const original = owner[name]?.bind(owner);
      if (original) owner[name] = () => original({ address, ...security });
    }
  }
}

/** An application's own port is opened on loopback only, and every worker but the first finds it taken. */
function confineServers(): void {
  const prototype = Server.prototype as unknown as { listen: (this: Server, ...args: unknown[]) => Server };
  const { listen } = prototype;
  prototype.listen = function (...args) {
    const port = Number(isRecord(args[0]) ? args[0].port : args[0]);
    if (!port) return listen.apply(this, args);
    listens++;
    const emit = this.emit.bind(this) as (event: string, ...rest: unknown[]) => boolean;
    this.emit = (event: string, ...rest: unknown[]) =>
      (rest[0] as NodeJS.ErrnoException | undefined)?.code === 'EADDRINUSE'
        ? Boolean(listen.call(this, 0, '127.0.0.1'))
        : emit(event, ...rest);
    return listen.call(this, port, '127.0.0.1', ...args.filter((arg) => typeof arg === 'function'));
  };
}

/** As the main module, since many start only then. */
async function runAsMain(file: string): Promise<object> {
  await loadTypeScriptFor(file);
  process.argv = [process.argv[0]!, file];
  if (isEsModule(file)) return import(pathToFileURL(file).href) as Promise<object>;
  return (Module as unknown as { _load(file: string, parent: null, main: true): object })._load(
    file,
    null,
    true,
  );
}

/** Resolves once the file has added to `made`. */
async function runUntilWorker(file: string, made: WorkerOptions[]): Promise<void> {
  const [before, listened] = [made.length, listens];
  const hasMade = (): boolean => made.length > before;
  const running = runAsMain(file).then(async (exported) => {
    if (await poll(UNCALLED_MS, hasMade)) return;
    // Some files leave the start to another.
    const functions = Object.values(exported).filter(
      (each) => typeof each === 'function',
    ) as (() => unknown)[];
    await functions.find((each) => /^(?!class)[^]*Worker\.create\(/.test(String(each)))?.();
  });
  const { eventLoopUtilization } = performance;
  let busy = eventLoopUtilization();
  function onlyServes(): boolean {
    const { active, idle } = eventLoopUtilization(busy);
    if (active > IDLE_MS / 10 || listens === listened) busy = eventLoopUtilization();
    return idle > IDLE_MS;
  }
  const idle = await Promise.race([poll(LONGEST_MS, () => hasMade() || onlyServes()), running.then(never)]);
  if (!hasMade())
    throw new Error(`${file} did not call Worker.create${idle ? '' : ` within ${LONGEST_MS / 1000} s`}`);
  for (let known = before; known < made.length; await sleep(SETTLE_MS)) known = made.length;
}

/** The options of each worker that the files make. None of them runs. */
export async function projectWorkers(files: string[], temporal: TemporalServer): Promise<WorkerOptions[]> {
  const made: WorkerOptions[] = [];
  if (files.length > 0) confineServers();
  for (const file of files) {
    for (const { Worker, Runtime } of copiesOf<Sdk>('@temporalio/worker', file)) {
      Runtime.install = () => Runtime.instance();
      Worker.create = (options) => {
        made.push(options);
        const getState = (): string => 'RUNNING';
        return Promise.resolve({ options, getState, run: never, runUntil: never, shutdown() {} } as never);
      };
    }
    redirectConnections(file, temporal);
    await runUntilWorker(file, made);
  }
  return made;
}
