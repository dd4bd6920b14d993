// Runs the project's own worker file as far as `Worker.create`, and takes what it would have been given.
import Module from 'node:module';
import { Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { WorkerOptions } from '@temporalio/worker';
import { isRecord } from '../core/garbage.js';
import { poll } from '../core/wait.js';
import type { TemporalServer } from '../servers/temporal.js';
import { loadTypeScriptFor } from '../suite/import-suite.js';
import { isEsModule } from '../suite/nearest-manifest.js';
import { catchWorkers, never, type Register } from './catch-workers.js';

/** For further workers that the file starts. */
const SETTLE_MS = 300;
const UNCALLED_MS = 1500;
/** Of waiting. A large application on a busy machine takes longer than that to load. */
const LONGEST_MS = 60_000;

/** An application that serves and has been idle for this long has finished starting. */
const IDLE_MS = 5000;

let listens = 0;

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
async function runAsMain(file: string, args: string[]): Promise<object> {
  await loadTypeScriptFor(file);
  process.argv = [process.argv[0]!, file, ...args];
  if (isEsModule(file)) return import(pathToFileURL(file).href) as Promise<object>;
  return (Module as unknown as { _load(file: string, parent: null, main: true): object })._load(
    file,
    null,
    true,
  );
}

/** Resolves once the file has added to `made`. */
async function runUntilWorker(file: string, args: string[], made: WorkerOptions[]): Promise<void> {
  const [before, listened] = [made.length, listens];
  const hasMade = (): boolean => made.length > before;
  const running = runAsMain(file, args).then(async (exported) => {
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
  const began = eventLoopUtilization();
  const isLate = (): boolean => eventLoopUtilization(began).idle > LONGEST_MS;
  await Promise.race([poll(Infinity, () => hasMade() || onlyServes() || isLate()), running.then(never)]);
  if (!hasMade())
    throw new Error(`${file} did not call Worker.create${isLate() ? ` within ${LONGEST_MS / 1000} s` : ''}`);
  for (let known = before; known < made.length; await sleep(SETTLE_MS)) known = made.length;
}

/** The options of each worker that the files make. None of them runs. */
export async function projectWorkers(
  {
    workerFiles,
    workerArgs = [],
    temporal,
  }: {
    workerFiles: string[];
    workerArgs?: string[];
    temporal: TemporalServer;
  },
  register?: Register,
): Promise<WorkerOptions[]> {
  const made: WorkerOptions[] = [];
  if (workerFiles.length === 0) return made;
  confineServers();
  catchWorkers(temporal, (options) => made.push(options), register);
  for (const file of workerFiles) await runUntilWorker(file, workerArgs, made);
  return made;
}
