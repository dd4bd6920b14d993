// A web server may itself be a Temporal client, and start a workflow while it answers an activity. That workflow is a
// part of the service, so no trial's fault may reach it: it runs on a copy of the worker that takes no trials.
import { randomBytes } from 'node:crypto';
import type { Client } from '@temporalio/client';
import type { Host } from '../../core/host.js';
import { succeeds } from '../../core/wait.js';
import { CommandWorker, type CommandOptions } from './command-worker.js';
import { serveTemporal, type Call } from './grpc-server.js';
import type { Request } from './messages.js';
import { queueOf } from './names.js';
import type { ProxiedTrial } from './proxied-trial.js';
import { toServer, type Transport } from './uplink.js';

interface Start extends Request {
  workflowId?: string;
  /** Those of an update-with-start. */
  operations?: { startWorkflow?: Start | null; updateWorkflow?: Request | null }[];
}

/** What the suite's web servers and `prepare` commands take for Temporal. */
export class ServiceProxy {
  /** Each open trial, with the copy of the worker that it runs on. */
  readonly trials = new Map<ProxiedTrial, CommandWorker>();
  private readonly transport: Transport;
  private workers?: { spare: CommandWorker; queues: Set<string> };
  private spareStarted?: Promise<boolean>;
  private connected = false;

  constructor(
    connection: Client['connection'],
    private readonly namespace: string,
  ) {
    this.transport = toServer(connection);
  }

  /** Returns its address. */
  async listen(host: Host): Promise<string> {
    const server = await serveTemporal(0, (call) => this.handle(call), host.fail);
    host.onClose(() => server.close());
    return `127.0.0.1:${server.port}`;
  }

  /** `queues` are those that the worker takes workflows from. */
  async serveWith(options: CommandOptions, queues: Set<string>): Promise<void> {
    const name = `saga-chaos-${randomBytes(4).toString('hex')}-services`;
    this.workers = { spare: new CommandWorker(options, name, `${name}/`, false), queues };
    // Or the first trial's activity would have to wait for it.
    if (this.connected) await this.spare();
  }

  private async spare(): Promise<CommandWorker | undefined> {
    const { spare } = this.workers!;
    return (await (this.spareStarted ??= succeeds(spare.start()))) ? (await spare.start(), spare) : undefined;
  }

  private async handle(call: Call<Start>): Promise<object> {
    this.connected = true;
    const inner = call.request.operations?.flatMap((each) => each.startWorkflow ?? each.updateWorkflow ?? []);
    for (const request of [call.request, ...(inner ?? [])] as Start[]) {
      request.namespace &&= this.namespace;
      const { workflowId } = request;
      if (!workflowId || !this.workers?.queues.has(queueOf(request))) continue;
      // A workflow with a trial's identity in its id belongs to that trial.
      const [, owner] = [...this.trials].find(([trial]) => trial.owns(workflowId)) ?? [];
      (owner ?? (await this.spare()))?.names.toServer(request);
    }
    return this.transport(call);
  }
}
