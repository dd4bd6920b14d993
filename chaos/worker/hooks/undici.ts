import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type * as Undici from 'undici';
import { addressOf } from '../../network/address.js';
import type { HookedCall, StartCall } from './http-call.js';
import type { TlsSettings } from './http-tls.js';
import { headerIn } from '../../protocols/http/idempotency-key.js';

type Options = Undici.Dispatcher.DispatchOptions;
type Handler = Record<string, ((...args: unknown[]) => unknown) | undefined>;
type Dispatch = (this: Undici.Dispatcher, options: Options, handler: Handler) => boolean;

/** An Agent passes a request on to a Pool, and that to a Client. Only the first of them reports it. */
const SEEN = Symbol('seen');

function watch(handler: Handler, call: HookedCall): void {
  // undici has two generations of handler, and Node's own fetch may use either.
  const listeners: Record<string, (...args: never[]) => void> = {
    onHeaders: (status: number) => call.answered(status),
    onResponseStart: (_, status: number) => call.answered(status),
    onComplete: () => call.end(),
    onResponseEnd: () => call.end(),
    onUpgrade: () => call.end(),
    onRequestUpgrade: () => call.end(),
    onError: (error) => call.end(error),
    onResponseError: (_, error) => call.end(error),
  };
  for (const [name, listener] of Object.entries(listeners)) {
    const original = handler[name];
    if (original)
      handler[name] = (...args) => (listener(...(args as never[])), original.apply(handler, args));
  }
}

/** undici keeps what an Agent, a Pool or a Client was made with under private symbols. */
function hidden<T>(dispatcher: Undici.Dispatcher, name: string): T | undefined {
  const symbol = Object.getOwnPropertySymbols(dispatcher).find(({ description }) => description === name);
  return symbol && (Reflect.get(dispatcher, symbol) as T);
}

function settingsOf(dispatcher: Undici.Dispatcher): Undici.Client.Options {
  const { connect, tls, headersTimeout, bodyTimeout, socketPath } = hidden<
    Omit<Undici.Client.Options, 'tls'> & { tls?: object }
  >(dispatcher, 'options') ?? {
    connect: hidden(dispatcher, 'connector'),
    headersTimeout: hidden(dispatcher, 'headers timeout'),
    bodyTimeout: hidden(dispatcher, 'body timeout'),
  };
  return {
    connect: typeof connect === 'function' ? connect : { ...tls, ...connect },
    headersTimeout,
    bodyTimeout,
    socketPath,
  };
}

function connectWith(
  undici: typeof Undici,
  { connect }: Undici.Client.Options,
  options: Undici.buildConnector.Options,
): Promise<TLSSocket> {
  const connector = typeof connect === 'function' ? connect : undici.buildConnector(connect);
  return new Promise((resolve, reject) =>
    connector(options, (error, socket) => (error ? reject(error) : resolve(socket as TLSSocket))),
  );
}

/** A dispatcher that passes its requests on to others, such as a ProxyAgent, does not show how those connect. */
function tlsSettings(
  undici: typeof Undici,
  owner: Undici.Dispatcher,
  origin: URL,
  request: Options & { servername?: string },
): TlsSettings | 'tunnel' {
  const factory = hidden<{ name: string }>(owner, 'factory');
  if (!hidden(owner, 'connector') && factory?.name !== 'defaultFactory') return 'tunnel';
  const { protocol, port } = origin;
  const host = headerIn(request.headers, (name) => /^host$/i.test(name)) ?? origin.host;
  const options = { protocol, port, host, hostname: addressOf(origin).host, servername: request.servername };
  return {
    owner,
    name: JSON.stringify(options),
    dial: () => connectWith(undici, settingsOf(owner), options),
  };
}

/** A client for one call, with the caller's own time-outs and TLS settings. */
function faultedClient(
  undici: typeof Undici,
  settings: Undici.Client.Options,
  origin: URL,
  call: HookedCall,
): Undici.Client {
  return new undici.Client(origin.origin, {
    ...settings,
    connect(options, callback) {
      const secure = (httpSocket: Socket): Promise<TLSSocket> =>
        connectWith(undici, settings, { ...options, httpSocket });
      call.dial(origin.protocol === 'https:' ? secure : undefined).then(
        (socket) => callback(null, socket),
        (error: Error) => callback(error, null),
      );
    },
  });
}

/** Sees every request made through this copy of undici. Node's `fetch` uses its global dispatcher too. */
export function hookUndici(undici: typeof Undici, startCall: StartCall): void {
  const base = Object.getPrototypeOf(undici.Client.prototype) as { dispatch: Dispatch };
  const dispatch = base.dispatch;
  // Node's own undici, which cannot be hooked, may have got there first.
  undici.setGlobalDispatcher(new undici.Agent());

  base.dispatch = function (given, handler) {
    if (SEEN in given) return dispatch.call(this, given, handler);
    const options = { ...given, [SEEN]: true };
    const settings = settingsOf(this);
    const origin = new URL(hidden<URL>(this, 'url') ?? given.origin!);
    const target = addressOf(origin);
    const local =
      settings.socketPath ?? (settings.connect as { socketPath?: string } | undefined)?.socketPath;
    const { method, path, headers } = given;
    const tls = origin.protocol === 'https:' ? tlsSettings(undici, this, origin, given) : undefined;
    const starting =
      !local && startCall({ method, target, path, headers, upgrade: Boolean(given.upgrade), tls });
    if (!starting) return dispatch.call(this, options, handler);

    void starting.then((call) => {
      if (call) watch(handler, call);
      dispatch.call(call?.diverted ? faultedClient(undici, settings, origin, call) : this, options, handler);
    });
    return true;
  };
}
