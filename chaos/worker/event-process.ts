import type { ChildProcess } from 'node:child_process';
import type { Writable } from 'node:stream';
import { createBirpc, type BirpcReturn } from 'birpc';
import { UsageError } from '../core/errors.js';
import { START_MS } from '../core/host.js';
import { deferred, inTime } from '../core/wait.js';
import { fromLog } from '../servers/log-tail.js';
import type { ProcessSetup, ProcessSide } from './event-main.js';
import { forkChild, howItEnded } from './fork-child.js';

export interface ProcessListener {
  refused(host: string): void;
  /** It ended, and no fault was meant to end it. */
  crashed(how: string, log: string): void;
}

interface Life {
  child: ChildProcess;
  rpc: BirpcReturn<ProcessSide>;
  started: Promise<unknown>;
  exited: Promise<void>;
  doomed?: boolean;
}

/** The harness's handle on a relay or a consumer, across its deaths. */
export class EventProcess {
  /** An HTTP consumer's own URL. */
  url?: string;
  /** A process has been started, and has yet to be ready. */
  starting = false;
  private life?: Life;
  private stopped = false;

  constructor(
    private readonly setup: ProcessSetup,
    private readonly logFile: string,
    private readonly listener: ProcessListener,
  ) {}

  /** Starts a process unless one is running. */
  async start(): Promise<void> {
    if (!this.stopped) await (this.life ??= this.spawn()).started;
  }

  /** SIGKILL. Resolves when the process is gone. */
  async kill(): Promise<void> {
    if (!this.life) return;
    this.life.doomed = true;
    this.life.child.kill('SIGKILL');
    await this.life.exited;
  }

  stop(): Promise<void> {
    this.stopped = true;
    return this.kill();
  }

  /** Returns the function that lets it go on. */
  async pause(): Promise<() => void> {
    const { rpc, child } = this.life!;
    await rpc.pause();
    return () => (child.stdio[4] as Writable).write('.');
  }

  /**
   * Has it die at its next commit through pg or, given `naming`, at the next of a transaction that names that.
   * `spare` takes that back, and resolves to whether it was in time.
   */
  async dieAtCommit(
    side: string,
    naming?: string,
  ): Promise<{ died: Promise<void>; spare: () => Promise<boolean> }> {
    await this.start();
    const life = this.life!;
    life.doomed = true;
    // A commit of earlier work may kill it before it has answered.
    await life.rpc.dieAtCommit(side, naming).catch(() => {});
    const spare = (): Promise<boolean> =>
      life.rpc.dieAtCommit(undefined).then(
        () => !(life.doomed = false),
        () => false,
      );
    return { died: life.exited, spare };
  }

  private spawn(): Life {
    const { setup, logFile, listener } = this;
    const { child, channel } = forkChild(new URL('event-main.js', import.meta.url), logFile, setup.env);
    // It may have died by the time that it is told to go on.
    child.stdio[4]!.on('error', () => {});
    const rpc = createBirpc<ProcessSide>({ refused: (host: string) => listener.refused(host) }, channel);
    let up = false;
    this.starting = true;
    const started = inTime(START_MS, 'it', rpc.start(setup))
      .finally(() => (this.starting = false))
      .then(
        (url) => ([this.url, up] = [url, true]),
        (cause: unknown) => {
          throw new UsageError(`eventPath: the ${setup.role} did not start`, { cause });
        },
      );

    const exited = deferred();
    const life: Life = { child, rpc, started, exited: exited.promise };
    child.on('exit', (code, signal) => {
      const [how, log] = [`the ${setup.role} ${howItEnded(code, signal)}`, fromLog(logFile)];
      this.life = undefined;
      rpc.$close(new Error(`${how}. ${log}`));
      exited.resolve();
      // Bubblewrap gives the signal that ended its process as a shell would.
      if (up && !(life.doomed && (signal === 'SIGKILL' || code === 128 + 9))) listener.crashed(how, log);
    });
    return life;
  }
}
