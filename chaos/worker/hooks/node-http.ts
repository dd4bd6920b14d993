import { errorMonitor } from 'node:events';
import { Agent, type ClientRequest, type RequestOptions } from 'node:http';
import type { Socket } from 'node:net';
import { connect, type TLSSocket } from 'node:tls';
import type { StartCall } from './http-call.js';

type Request = ClientRequest & {
  timeout?: number;
  res?: { statusCode: number };
  onSocket(socket: Socket | undefined, error?: unknown): void;
};
type AddRequest = (
  this: Agent & { options: RequestOptions },
  request: Request,
  options: RequestOptions,
) => void;

/** Sees every request of `node:http` and `node:https`, and so those of axios and its like. */
export function hookHttp(startCall: StartCall): void {
  const prototype = Agent.prototype as unknown as { addRequest: AddRequest };
  const { addRequest } = prototype;

  prototype.addRequest = function (request, given) {
    const options = { ...given, ...this.options };
    const host = options.host ?? 'localhost';
    const starting =
      !options.socketPath &&
      startCall(
        request.method,
        { host, port: Number(options.port) },
        request.path,
        request.protocol === 'https:',
        request.getHeaders(),
      );
    if (!starting) return addRequest.call(this, request, given);

    void starting.then((call) => {
      // A listener for `response` would keep Node from discarding a reply that nobody reads.
      const end = (error?: Error): void => (call?.answered(request.res?.statusCode), call?.end(error));
      request.on(errorMonitor, end).on('close', () => end());
      if (!call?.diverted) return addRequest.call(this, request, given);

      const secure = (socket: Socket): Promise<TLSSocket> =>
        new Promise((resolve, reject) => {
          const secured = connect({ ...options, host, socket, path: undefined, port: undefined } as object);
          secured.once('secureConnect', () => resolve(secured)).once('error', reject);
        });
      call.dial(request.protocol === 'https:' ? secure : undefined).then(
        (socket) => request.onSocket(socket.setTimeout(request.timeout ?? options.timeout ?? 0)),
        (error: unknown) => request.onSocket(undefined, error),
      );
    });
  };
}
