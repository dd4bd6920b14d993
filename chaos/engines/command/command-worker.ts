import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import getPort from 'get-port';
import type { Traffic } from '../../core/attempt.js';
import { UsageError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { TRIAL_IDS } from '../../core/plan.js';
import { failTrial } from '../../trial/trial-error.js';
import { poll } from '../../core/wait.js';
import type { WorkerCommand } from '../../core/worker-command.js';
import type { CutOff, WorkerLinks } from '../../faults/contexts.js';
import type { Network } from '../../network/network.js';
import type { TrialWorker } from '../../trial/engine.js';
import type { HeldResource } from '../../worker/rpc.js';
import { awaitPolling, requireQueue } from './await-polling.js';
import { CommandProcess } from './command-process.js';
import { Callers, type CallerOptions } from './dependencies/callers.js';
import { Dependencies, type DependencyOptions, type Reroute } from './dependencies/dependencies.js';
import { Links } from './dependencies/links.js';
import { serveTemporal } from './grpc-server.js';
import { Names } from './names.js';
import type { ProxiedTrial } from './proxied-trial.js';
import { runAttempt } from './run-attempt.js';
import { TemporalProxy } from './temporal-proxy.js';

/** For the connections of a process that was killed to close. */
const GONE_MS = 30_000;
const STARTS = 3;

export interface CommandOptions
  extends CallerOptions, Pick<DependencyOptions, 'hosts' | 'proxies' | 'reached'> {
  host: Host;
  network: Network;
  connection: Client['connection'];
  namespace: string;
  command: WorkerCommand & { cwd: string };
  /** The whole environment of a process, given the variables that are that process's own. */
  environment(own: Record<string, string>, reroute: Reroute): Promise<NodeJS.ProcessEnv>;
  searchAttributes(types: Record<string, string>): Promise<void>;
}

interface Life {
  process: CommandProcess;
  proxy: TemporalProxy;
  killed?: { crash?: string };
}

/** The harness's handle on one copy of the suite's command, across that copy's deaths. */
export class CommandWorker implements TrialWorker {
  /** It is lent to one trial. */
  alone = false;
  readonly trials = new Map<string, ProxiedTrial>();
  private readonly names: Names;
  private readonly ownLinks: Links;
  private readonly callers: Callers;
  private readonly dependencies: Dependencies;
  private readonly awaitedQueues = new Set<string>();
  private env?: Promise<NodeJS.ProcessEnv>;
  private starting?: Promise<TemporalProxy>;
  private life?: Life;
  private stopped = false;
  /** Its command has been seen to work. */
  hasStarted = false;

  constructor(
    private readonly options: CommandOptions,
    private readonly name: string,
    prefix: string,
  ) {
    const { host, network, namespace } = options;
    this.names = new Names(namespace, prefix);
    this.ownLinks = new Links(network);
    this.callers = new Callers(this.trials, options, () => this.alone);
    this.dependencies = new Dependencies({ ...options, links: this.ownLinks, callers: this.callers });
    host.onClose(() => this.stop());
  }

  get taskQueue(): string {
    return this.names.prefix + this.options.command.taskQueue;
  }

  get links(): TrialWorker['links'] {
    return this.ownLinks.open;
  }

  /** A connection was broken, and it has opened none since, so it may never do so. */
  get disconnected(): boolean {
    return this.dependencies.disconnected;
  }

  /** Starts a process unless one is running, and resolves once that polls. */
  start(): Promise<TemporalProxy> {
    return (this.starting ??= this.spawn());
  }

  async kill(crash?: string): Promise<void> {
    // A process that has yet to poll has nothing to lose, and its start must not be taken to have failed.
    await this.starting;
    const { life } = this;
    if (!life) return;
    life.killed = { crash };
    life.process.kill();
    await life.process.exited;
    if (await poll(GONE_MS, () => life.proxy.waiting === 0)) return;
    throw new UsageError(
      `The worker outlived its command \`${this.options.command.command}\`. It must not run as a daemon, or in a container.`,
    );
  }

  async cutOff(): Promise<CutOff> {
    return (await this.start()).uplink.cutOff();
  }

  eachLink(watcher: Parameters<WorkerLinks['eachLink']>[0]): Promise<() => void> {
    return this.ownLinks.each(watcher);
  }

  traffic(proxy: string): Promise<Traffic> {
    return Promise.resolve(this.ownLinks.traffic(proxy));
  }

  /** What the process holds cannot be seen from outside it, and nor can its breakers. */
  heldResources(): Promise<HeldResource[]> {
    return Promise.resolve([]);
  }

  health(): Promise<string[]> {
    return Promise.resolve([]);
  }

  private async stop(): Promise<void> {
    this.stopped = true;
    this.life?.process.kill();
    await this.life?.process.exited;
    this.dependencies.close();
  }

  private async listen(): Promise<NodeJS.ProcessEnv> {
    const { host, command, namespace } = this.options;
    const { temporalPort = 0 } = command;
    const server = await serveTemporal(
      temporalPort,
      // A call that outlives its process must not fetch a task.
      (call) => this.life?.proxy.handle(call) ?? Promise.resolve({}),
      (error) => this.stopped || host.fail(error),
    ).catch((cause: unknown) => {
      throw new UsageError(
        `workerCommand.temporalPort: port ${temporalPort} is taken. Stop what listens there`,
        { cause },
      );
    });
    host.onClose(() => (this.life?.process.kill(), server.close()));
    const own = {
      TEMPORAL_ADDRESS: `127.0.0.1:${server.port}`,
      TEMPORAL_NAMESPACE: namespace,
      PORT: String(await getPort({ host: '127.0.0.1' })),
    };
    return this.options.environment(own, this.dependencies.reroute);
  }

  private async spawn(): Promise<TemporalProxy> {
    const { host, command } = this.options;
    const env = await (this.env ??= this.listen());
    const logFile = join(host.logFolder, `worker-${this.name}.log`);
    for (let tries = 1; ; tries++) {
      if (this.stopped) throw new Error('The run is over');
      const process = new CommandProcess(command.command, command.cwd, env, logFile);
      const life: Life = (this.life = { process, proxy: this.newProxy() });
      const exited = process.exited.then((how) => this.exited(life, how));
      try {
        await awaitPolling(command, process, life.proxy, logFile);
      } catch (error) {
        // It died of a task, and that task's trial has heard of it.
        if (process.ended && life.proxy.hasPolled && this.hasStarted) return life.proxy;
        // On a busy machine, an SDK may give up on connecting.
        const again = process.ended && this.hasStarted && tries < STARTS;
        life.killed = {};
        process.kill();
        await exited;
        if (again) continue;
        throw error;
      }
      this.hasStarted = true;
      return life.proxy;
    }
  }

  private exited({ proxy, killed }: Life, how: string): void {
    this.life = undefined;
    proxy.activities.close();
    this.dependencies.hangUp();
    if (!proxy.hasPolled) return;
    this.starting = undefined;
    const error = killed ? killed.crash : `the worker process ${how}`;
    for (const { observer } of this.stopped ? [] : this.trials.values()) {
      // On a shared worker, any of them may be to blame. Each is tried again on one of its own.
      if (error && this.alone) observer.recorder.add({ type: 'worker-crashed', error });
      else if (error) observer.recorder.add({ type: 'disturbed', reason: `its worker crashed: ${error}` });
      observer.workerExited();
    }
  }

  private newProxy(): TemporalProxy {
    const { names, callers, ownLinks: links, trials } = this;
    const { note } = this.options;
    const { fail } = this.options.host;
    const trialOf = (workflowId: string): ProxiedTrial | undefined =>
      [...trials.values()].find((trial) => trial.owns(workflowId));
    const proxy: TemporalProxy = new TemporalProxy({
      ...this.options,
      ...{ names, trialOf, fail },
      isAlone: () => this.alone,
      needsQueue: (kind, queue, name) => {
        // One that an earlier life had may have been that process's own.
        if (!this.awaitedQueues.has(`${kind} ${queue}`)) requireQueue(proxy, kind, queue, name).catch(fail);
        this.awaitedQueues.add(`${kind} ${queue}`);
      },
      claim(task, queue, tasks) {
        const workflowId = task.workflowExecution?.workflowId ?? '';
        const trial = trialOf(workflowId);
        if (!trial && !workflowId.match(TRIAL_IDS) && trials.size > 0)
          note(
            `The activities of a workflow ${task.workflowType?.name} got no fault, as its id has no trial's in it.`,
          );
        if (!trial) return false;
        const isOver = (): boolean => !trials.has(trial.id);
        runAttempt({ trial, task, queue, tasks, callers, links, isOver }).catch((error: unknown) =>
          failTrial(trial.observer.recorder, error, fail),
        );
        return true;
      },
    });
    return proxy;
  }
}
