import { errorMonitor } from 'node:events';
import { Agent, type ClientRequest, type RequestOptions } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { connect, type ConnectionOptions, type TLSSocket } from 'node:tls';
import type { StartCall } from './http-call.js';
import { secured, type TlsSettings } from './http-tls.js';

type Request = ClientRequest & {
  timeout?: number;
  res?: { statusCode: number };
  onSocket(socket: Socket | undefined, error?: unknown): void;
};
interface Dialler {
  options: RequestOptions;
  getName(options: RequestOptions): string;
  createSocket: unknown;
  createConnection(
    options: object,
    created: (error: Error | null, socket: TLSSocket) => void,
  ): TLSSocket | undefined;
}
type AddRequest = (this: Dialler, request: Request, options: RequestOptions) => void;
type Options = RequestOptions & Pick<ConnectionOptions, 'servername'>;

/** With the name for SNI, as Node's agent chooses it. */
function tlsOptions(request: Request, options: Options): Options {
  const host = String(request.getHeader('host') ?? options.host).replace(/:\d+$|[[\]]/g, '');
  return { ...options, path: undefined, servername: options.servername ?? (isIP(host) ? '' : host) };
}

function tlsSettings(agent: Dialler, options: Options): TlsSettings | 'tunnel' {
  if (agent.createSocket !== Reflect.get(Agent.prototype, 'createSocket')) return 'tunnel';
  // A connection outlives the request that it was made for.
  const lasting = { ...options, signal: undefined };
  const dial = (): Promise<TLSSocket> =>
    new Promise((resolve, reject) => {
      const socket = agent.createConnection(lasting, (error, given) =>
        error ? reject(error) : given && resolve(secured(given)),
      );
      if (socket) resolve(secured(socket));
    });
  return { owner: agent, name: agent.getName(options), dial };
}

/** Sees every request of `node:http` and `node:https`, and so those of axios and its like. */
export function hookHttp(startCall: StartCall): void {
  const prototype = Agent.prototype as unknown as { addRequest: AddRequest };
  const { addRequest } = prototype;

  prototype.addRequest = function (request, given) {
    const options = { ...given, ...this.options };
    const host = options.host ?? 'localhost';
    const starting =
      !options.socketPath &&
      startCall({
        method: request.method,
        target: { host, port: Number(options.port) },
        path: request.path,
        headers: request.getHeaders(),
        tls: request.protocol === 'https:' ? tlsSettings(this, tlsOptions(request, options)) : undefined,
      });
    if (!starting) return addRequest.call(this, request, given);

    void starting.then((call) => {
      // A listener for `response` would keep Node from discarding a reply that nobody reads.
      const end = (error?: Error): void => (call?.answered(request.res?.statusCode), call?.end(error));
      request.on(errorMonitor, end).on('close', () => end());
      if (!call?.diverted) return addRequest.call(this, request, given);

      const secure = (socket: Socket): Promise<TLSSocket> =>
        secured(connect({ ...tlsOptions(request, options), host, socket, port: undefined } as object));
      call.dial(request.protocol === 'https:' ? secure : undefined).then(
        (socket) => request.onSocket(socket.setTimeout(request.timeout ?? options.timeout ?? 0)),
        (error: unknown) => request.onSocket(undefined, error),
      );
    });
  };
}
