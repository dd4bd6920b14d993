import { join } from 'node:path';
import type { Traffic } from '../../core/attempt.js';
import { UsageError } from '../../core/errors.js';
import { TRIAL_IDS } from '../../core/plan.js';
import { failTrial } from '../../trial/trial-error.js';
import { poll } from '../../core/wait.js';
import type { CutOff, WorkerLinks } from '../../faults/contexts.js';
import type { Network } from '../../network/network.js';
import type { TrialWorker } from '../../trial/engine.js';
import type { HeldResource } from '../../worker/rpc.js';
import { awaitPolling, requireQueue } from './await-polling.js';
import { CommandProcess, type Listening } from './command-process.js';
import { Callers, type CallerOptions } from './dependencies/callers.js';
import { Dependencies, type DependencyOptions } from './dependencies/dependencies.js';
import { Links } from './dependencies/links.js';
import { Refusals } from './dependencies/refusals.js';
import { Names } from './names.js';
import type { ProxiedTrial } from './proxied-trial.js';
import { runAttempt } from './run-attempt.js';
import { surround, type SurroundingOptions, type Surroundings } from './surroundings.js';
import { TemporalProxy } from './temporal-proxy.js';
import type { Transport } from './uplink.js';

/** For the connections of a process that was killed to close. */
const GONE_MS = 30_000;
const STARTS = 3;

export interface CommandOptions
  extends
    CallerOptions,
    SurroundingOptions,
    Pick<DependencyOptions, 'hosts' | 'standIns' | 'proxies' | 'reached'> {
  /** The suite's, which init changes as it goes. */
  workflow(): string;
  network: Network;
  transport: Transport;
  /** Each copy adds its own. */
  refusals: Refusals[];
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
  readonly names: Names;
  private readonly ownLinks: Links;
  private readonly callers: Callers;
  private readonly dependencies: Dependencies;
  private readonly awaitedQueues = new Set<string>();
  private readonly refusals = new Refusals(() => this.callers.busy);
  private surroundings?: Promise<Surroundings>;
  private starting?: Promise<TemporalProxy>;
  private life?: Life;
  private stopped = false;
  /** Its command has been seen to work. */
  hasStarted = false;

  constructor(
    private readonly options: CommandOptions,
    private readonly name: string,
    prefix: string,
    private readonly isFirst: boolean,
  ) {
    const { host, network, namespace } = options;
    this.names = new Names(namespace, prefix);
    this.ownLinks = new Links(network);
    this.callers = new Callers(this.trials, options, () => this.alone);
    this.dependencies = new Dependencies({ ...options, links: this.ownLinks, callers: this.callers });
    options.refusals.push(this.refusals);
    host.onClose(() => this.stop());
  }

  get taskQueue(): string {
    return this.names.prefix + this.options.command.taskQueue;
  }

  get links(): TrialWorker['links'] {
    return this.ownLinks.open;
  }

  get listening(): Listening {
    return this.life?.process.listening ?? { ports: [] };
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

  private surround(): Promise<Surroundings> {
    return surround(this.options, {
      dependencies: this.dependencies,
      refusals: this.refusals,
      publishes: this.isFirst,
      // A call that outlives its process must not fetch a task.
      handle: (call) => this.life?.proxy.handle(call) ?? Promise.resolve({}),
      fail: (error) => this.stopped || this.options.host.fail(error),
      kill: () => this.life?.process.kill(),
    });
  }

  private async spawn(): Promise<TemporalProxy> {
    const { host, command } = this.options;
    const { env, network } = await (this.surroundings ??= this.surround());
    const logFile = join(host.logFolder, `worker-${this.name}.log`);
    for (let tries = 1; ; tries++) {
      if (this.stopped) throw new Error('The run is over');
      const process = new CommandProcess(command.command, command.cwd, env, logFile, network);
      const life: Life = (this.life = { process, proxy: this.newProxy() });
      const exited = process.exited.then((how) => this.exited(life, how));
      try {
        await awaitPolling(command, process, life.proxy, logFile, this.refusals);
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
    const { names, callers, ownLinks: links, trials, refusals } = this;
    const { note } = this.options;
    const { fail } = this.options.host;
    const trialOf = (workflowId: string): ProxiedTrial | undefined =>
      [...trials.values()].find((trial) => trial.owns(workflowId));
    const proxy: TemporalProxy = new TemporalProxy({
      ...this.options,
      ...{ names, trialOf, fail },
      isAlone: () => this.alone,
      isOwnSaga: ({ workflowType, workflowId }) =>
        workflowType?.name === this.options.workflow() && !workflowId?.match(TRIAL_IDS) && !callers.busy,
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
        runAttempt({ trial, task, queue, tasks, callers, links, refusals, isOver }).catch((error: unknown) =>
          failTrial(trial.observer.recorder, error, fail),
        );
        return true;
      },
    });
    return proxy;
  }
}
