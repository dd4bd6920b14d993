import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { Host } from '../../core/host.js';
import { bundle } from '../../engines/temporal/bundle.js';
import { hangs } from '../../faults/kinds.js';
import type { TemporalServer } from '../../servers/temporal.js';
import { withHeartbeat } from '../distributed/heartbeat.js';
import type { CoordinatorActivities } from '../distributed/workflows.js';
import type { ChaosActivities, Job, Queue } from './batch-workflow.js';

/** Keeps each batch's history and payload far below Temporal's limits. */
export const BATCH = 500;

/** Starting a worker costs as much as several trials, so a small batch starts few. */
export const JOBS_PER_WORKER = 4;

/** Before these, plans start in the search's order. */
const ROUNDS_AT_THE_END = 4;

export interface Concurrency {
  /** Trials at once on the shared worker. */
  shared: number;
  /** Trials at once on workers of their own. */
  alone: number;
}

/** An outage or a hanging call mostly waits, so one that started last would keep an idle machine waiting too. */
function slowOnesSooner(jobs: Job[], concurrency: number): Job[] {
  const isSlow = ({ plan }: Job): number =>
    Number(plan.faults.some(({ outage }) => outage)) + 2 * Number(hangs(plan));
  const last = -ROUNDS_AT_THE_END * concurrency;
  return [...jobs.slice(0, last), ...jobs.slice(last).sort((a, b) => isSlow(b) - isSlow(a))];
}

function phasesOf(batch: Job[], concurrency: Concurrency): Queue[][] {
  if (concurrency.shared === 1) return [[{ jobs: batch, concurrency: 1 }]];
  const together = batch.filter(({ exclusive }) => !exclusive);
  // Apart, so that trials that wait for a worker of their own do not hold up the others.
  const apart = together.filter(({ alone }) => alone);
  return [
    [
      {
        jobs: slowOnesSooner(
          together.filter(({ alone }) => !alone),
          concurrency.shared,
        ),
        concurrency: concurrency.shared,
      },
      { jobs: apart, concurrency: Math.min(concurrency.alone, Math.ceil(apart.length / JOBS_PER_WORKER)) },
    ],
    [{ jobs: batch.filter(({ exclusive }) => exclusive), concurrency: 1 }],
  ];
}

/** Runs trials as the activities of a Temporal workflow. */
export class TrialScheduler {
  hear: CoordinatorActivities['hear'] = () => Promise.resolve(false);
  readonly taskQueue = `saga-chaos-trials-${randomUUID()}`;
  private handle: ChaosActivities['runTrial'] = () => Promise.resolve(false);
  private running?: string;
  private working?: Promise<void>;

  private constructor(
    private readonly host: Host,
    private readonly server: TemporalServer,
    readonly client: Client,
    readonly concurrency: Concurrency,
  ) {}

  static connect(host: Host, server: TemporalServer, shared: number): TrialScheduler {
    const { address, namespace, security } = server;
    // The server has answered already. Asking again would turn on a hook for every promise in this process.
    const connection = Connection.lazy({ address, ...security });
    const scheduler = new TrialScheduler(host, server, new Client({ connection, namespace }), {
      shared,
      alone: Math.ceil(shared / 2),
    });
    host.onClose(
      () => scheduler.running && scheduler.client.workflow.getHandle(scheduler.running).terminate(),
    );
    return scheduler;
  }

  /** The worker starts once, and ends with the process. */
  startWorker(): Promise<void> {
    return (this.working ??= this.createWorker());
  }

  private async createWorker(): Promise<void> {
    const { address, namespace, security } = this.server;
    const worker = await Worker.create({
      connection: await NativeConnection.connect({ address, ...security }),
      namespace,
      taskQueue: this.taskQueue,
      workflowBundle: {
        code: await bundle({ workflowsPath: fileURLToPath(new URL('workflows.js', import.meta.url)) }),
      },
      activities: {
        runTrial: (job) => this.handle(job),
        hear: (index, packed) => this.hear(index, packed),
        stayAlive: () => withHeartbeat(new Promise(() => {})),
      } satisfies ChaosActivities & CoordinatorActivities,
      maxHeartbeatThrottleInterval: '5s',
      maxConcurrentActivityTaskExecutions: 2000,
    });
    worker.run().catch(this.host.fail);
  }

  /** Has `handle` called for each job, in order, until it resolves to `false`. */
  async run(jobs: Job[], concurrency: Concurrency, handle: ChaosActivities['runTrial']): Promise<void> {
    let going = true;
    this.handle = async (job) => going && ((await handle(job)) || (going = false));
    for (let first = 0; going && first < jobs.length; first += BATCH)
      await this.execute('trialBatch', [phasesOf(jobs.slice(first, first + BATCH), concurrency)]);
  }

  async execute(workflow: 'trialBatch' | 'sharedBatch', args: unknown[]): Promise<void> {
    this.running = `saga-chaos-batch-${randomUUID()}`;
    await this.client.workflow.execute(workflow, {
      workflowId: this.running,
      taskQueue: this.taskQueue,
      args,
    });
    this.running = undefined;
  }
}
