import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { SKIP_SIGNAL } from '../../core/trial-memo.js';

type SignalRequest = temporal.api.workflowservice.v1.ISignalWorkflowExecutionRequest;
type UpdateRequest = temporal.api.workflowservice.v1.IUpdateWorkflowExecutionRequest;
export type Reply = Partial<temporal.api.workflowservice.v1.IUpdateWorkflowExecutionResponse>;

/** A signal or an update on its way from the suite's client, or from one of its web servers. */
export interface Message {
  type: 'signal' | 'update';
  name: string;
  /** The client asks again under the same id until an update has been accepted. */
  updateId?: string;
  requestId?: string;
  send(): Promise<Reply>;
  sendCopy(): Promise<Reply>;
}

export interface Recipient {
  owns(workflowId: string): boolean;
  /** Resolves to what the sender hears. */
  receive(message: Message): Promise<Reply>;
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** A sender that resends keeps an id of its own choosing. The client makes up a new UUID for any other. */
function copyOf(update: UpdateRequest): UpdateRequest {
  const { meta, input } = update.request!;
  const id = meta!.updateId!;
  const inArguments = input!.args?.payloads?.some(({ data }) => Buffer.from(data ?? []).includes(id));
  const updateId = UUID.test(id) && !inArguments ? randomUUID() : id;
  return { ...update, request: { ...update.request, meta: { ...meta, updateId } } };
}

/** Hands the signals and updates of a connection to the trials that they are for, on any engine. */
export class MessageRouter {
  readonly recipients = new Set<Recipient>();

  wrap(connection: Client['connection']): Client['connection'] {
    const real = connection.workflowService;
    const signal = (request: SignalRequest): Promise<Reply> => real.signalWorkflowExecution(request);
    const update = (request: UpdateRequest): Promise<Reply> => real.updateWorkflowExecution(request);
    const own = {
      signalWorkflowExecution: (request: SignalRequest) =>
        request.signalName === SKIP_SIGNAL
          ? signal(request)
          : this.route(request, {
              type: 'signal',
              name: request.signalName!,
              requestId: request.requestId ?? undefined,
              send: () => signal(request),
              sendCopy: () => signal({ ...request, requestId: randomUUID() }),
            }),
      updateWorkflowExecution: (request: UpdateRequest) =>
        this.route(request, {
          type: 'update',
          name: request.request!.input!.name!,
          updateId: request.request!.meta!.updateId!,
          send: () => update(request),
          sendCopy: () => update(copyOf(request)),
        }),
    };
    const workflowService = new Proxy(real, {
      get: (_, name): unknown => Reflect.get(Object.hasOwn(own, name) ? own : real, name),
    });
    return Object.create(connection, { workflowService: { value: workflowService } }) as typeof connection;
  }

  private route({ workflowExecution }: SignalRequest | UpdateRequest, message: Message): Promise<Reply> {
    const workflowId = workflowExecution?.workflowId ?? '';
    return [...this.recipients].find((each) => each.owns(workflowId))?.receive(message) ?? message.send();
  }
}
