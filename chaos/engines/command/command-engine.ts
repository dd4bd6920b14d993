import type { Engine, Rest, RestChecks, Saga, SagaRequest, Stuck } from '../../trial/engine.js';
import { TemporalSaga, terminateAll, type SagaOptions } from '../temporal/temporal-saga.js';
import type { Host } from '../../core/host.js';
import type { CommandPool } from './command-pool.js';
import type { CommandWorker } from './command-worker.js';
import { ProxiedClock } from './proxied-clock.js';
import { ProxiedTrial } from './proxied-trial.js';
import type { ServiceProxy } from './service-proxy.js';

/** A saga on Temporal whose worker the harness sees only through its proxies. */
class CommandSaga extends TemporalSaga {
  override readonly clock: ProxiedClock;

  constructor(
    options: SagaOptions,
    private readonly trial: ProxiedTrial,
    private readonly worker: CommandWorker,
    leave: () => void,
  ) {
    const { id, observer, workflows } = trial;
    super(options, { id, observer, workflows, worker }, leave);
    this.clock = new ProxiedClock(this.client, trial.time);
  }

  override start(request: SagaRequest): Promise<void> {
    this.trial.request = request;
    // A process that has just started can be slow with its first workflow task, so that keeps its usual time-out.
    return super.start({ ...request, fragile: false });
  }

  /** The worker has its own limits. A saga that waits for a thread which another trial's fault holds is not to blame. */
  override async awaitRest(checks: RestChecks): Promise<Rest | undefined> {
    if (this.worker.alone) return super.awaitRest(checks);
    const { recorder, attempts } = this.trial.observer;
    const disturbed = (reason: string): undefined => void recorder.add({ type: 'disturbed', reason });
    const stuck = (): Stuck | undefined => {
      const seen = checks.stuck();
      return seen?.silent ? disturbed(`on a worker that it shared, ${seen.reason}`) : seen;
    };
    const rest = await super.awaitRest({ ...checks, stuck });
    const late = attempts.find(
      ({ faulted, open, info, startedMs, ranMs = open ? recorder.ms - startedMs : 0 }) =>
        !faulted && ranMs >= info.timeoutMs,
    );
    if (late) disturbed(`${late.at.activity} timed out with no fault on it, on a worker that it shared`);
    return rest;
  }

  override async close(rest?: Rest): ReturnType<Saga['close']> {
    const closed = await super.close(rest);
    const { worker, trial } = this;
    // Whatever this trial has broken in the process must not be laid on the next.
    if (worker.alone && worker.trials.size === 0 && (!rest || trial.running.size > 0 || worker.disconnected))
      await worker.kill();
    return closed;
  }
}

/** Makes sagas that also hear from `others`, which are further workers on the same queues. */
export function commandSagas(
  { trials: open }: ServiceProxy,
  options: SagaOptions,
  ...others: CommandWorker[]
): Engine<CommandWorker>['saga'] {
  return (id, worker, observer) => {
    const trial = new ProxiedTrial(id, observer, options.realWaits);
    open.set(trial, worker);
    for (const { trials } of [worker, ...others]) trials.set(id, trial);
    return new CommandSaga(options, trial, worker, () => {
      open.delete(trial);
      for (const { trials } of [worker, ...others]) trials.delete(id);
    });
  };
}

/** Runs sagas on a real Temporal server, and on workers that the suite's own command starts. */
export function commandEngine(
  host: Host,
  pool: CommandPool,
  services: ServiceProxy,
  options: SagaOptions,
): Engine<CommandWorker> {
  const { client } = options.suite.world;
  host.onClose(() =>
    Promise.all([...services.trials.keys()].map(({ workflows }) => terminateAll(client, workflows))),
  );
  return {
    name: 'temporal',
    withWorker: (alone, work) => pool.use(alone, work),
    saga: commandSagas(services, options),
  };
}
