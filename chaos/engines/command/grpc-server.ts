import type { Socket } from 'node:net';
import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import { isGrpcServiceError } from '@temporalio/client';
import { proto } from '../../worker/sdk-internals.js';
import type { Request } from './messages.js';

export const SERVICES = {
  workflowService: 'temporal.api.workflowservice.v1.WorkflowService',
  operatorService: 'temporal.api.operatorservice.v1.OperatorService',
  healthService: 'grpc.health.v1.Health',
};

export interface Call<Message = Request> {
  /** @default 'workflowService' */
  service?: keyof typeof SERVICES;
  /** As the client's stub spells it, such as `pollActivityTaskQueue`. */
  method: string;
  request: Message;
  deadline?: number;
  /** The name that its caller's SDK gives itself. */
  sdk?: string;
  /** Its caller has given up. */
  signal?: AbortSignal;
}

interface MessageType {
  decode(bytes: Uint8Array): Request;
  encode(message: object): { finish(): Uint8Array };
}

/** Temporal's package is a protobuf.js root, which its types do not say. */
interface Root {
  lookupService(name: string): {
    methods: Record<string, { requestType: string; responseType: string }>;
    lookupType(name: string): MessageType;
  };
}

/** Serves Temporal's API on loopback. `fail` hears of an error that is not the server's answer. */
export async function serveTemporal(
  port: number,
  handle: (call: Call) => Promise<object>,
  fail: (error: unknown) => void,
): Promise<{ port: number; accept(this: void, client: Socket): void; close(): void }> {
  const server = new grpc.Server({ 'grpc.max_receive_message_length': -1, 'grpc.so_reuseport': 0 });
  for (const [service, fullName] of Object.entries(SERVICES) as [Call['service'], string][]) {
    const described = (proto as unknown as Root).lookupService(fullName);
    for (const [name, { requestType, responseType }] of Object.entries(described.methods)) {
      const method = name.replace(/^./, (first) => first.toLowerCase());
      const handler: grpc.handleUnaryCall<Request, object> = (call, answer) => {
        const cancelled = new AbortController();
        call.once('cancelled', () => cancelled.abort());
        const deadline = Number(call.getDeadline());
        const sdk = call.metadata.get('client-name')[0]?.toString();
        handle({ service, method, request: call.request, deadline, sdk, signal: cancelled.signal }).then(
          (response) => answer(null, response),
          (error: Error) => {
            if (!isGrpcServiceError(error)) fail(error);
            answer(error);
          },
        );
      };
      server.register(
        `/${fullName}/${name}`,
        handler,
        (response: object) => Buffer.from(described.lookupType(responseType).encode(response).finish()),
        (bytes) => described.lookupType(requestType).decode(bytes),
        'unary',
      );
    }
  }
  const bind = promisify(server.bindAsync.bind(server));
  const injector = server.createConnectionInjector(grpc.ServerCredentials.createInsecure());
  return {
    port: await bind(`127.0.0.1:${port}`, grpc.ServerCredentials.createInsecure()),
    accept: (client) => injector.injectConnection(client),
    close: () => server.forceShutdown(),
  };
}
