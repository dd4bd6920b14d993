import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { Host } from '../../core/host.js';
import { bundle } from '../../engines/temporal/bundle.js';
import type { TemporalServer } from '../../servers/temporal.js';
import { withHeartbeat } from '../distributed/heartbeat.js';
import type { CoordinatorActivities } from '../distributed/workflows.js';
import type { ChaosActivities, Job } from './batch-workflow.js';
import { JobQueue, type Concurrency, type Handle } from './job-queue.js';

/** Keeps each batch's history and payload far below Temporal's limits. */
export const BATCH = 500;

/** Runs trials as the activities of a Temporal workflow. */
export class TrialScheduler {
  hear: CoordinatorActivities['hear'] = () => Promise.resolve(false);
  readonly taskQueue = `saga-chaos-trials-${randomUUID()}`;
  private runTrial: ChaosActivities['runTrial'] = () => Promise.resolve([]);
  private running?: string;
  private working?: Promise<void>;

  private constructor(
    private readonly host: Host,
    private readonly server: TemporalServer,
    readonly client: Client,
    readonly concurrency: Concurrency & { alone: number },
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
        runTrial: (job) => this.runTrial(job),
        hear: (index, packed) => this.hear(index, packed),
        stayAlive: () => withHeartbeat(new Promise(() => {})),
      } satisfies ChaosActivities & CoordinatorActivities,
      maxHeartbeatThrottleInterval: '5s',
      maxConcurrentActivityTaskExecutions: 2000,
    });
    worker.run().catch(this.host.fail);
  }

  /** Has `handle` called for each job that `draw` gives, until it resolves to `false`. */
  async run(draw: () => Job | undefined, concurrency: Concurrency, handle: Handle): Promise<void> {
    const queue = new JobQueue(draw, concurrency, handle);
    const given = new Map<number, Job>();
    const startable = (): Job[] => {
      const jobs: Job[] = [];
      for (let job; given.size < BATCH && (job = queue.take()); given.set(job.index, job)) jobs.push(job);
      return jobs;
    };
    this.runTrial = ({ index }) => queue.run(given.get(index)!).then(startable);
    for (let jobs; (jobs = startable()).length > 0; given.clear()) await this.execute('trialBatch', [jobs]);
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
