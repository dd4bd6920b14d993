import type { Socket } from 'node:net';
import type * as Undici from 'undici';
import { currentAttempt } from './attempt.js';
import type { Harness } from './attempt.js';
import { HttpCall } from './http-call.js';

type Options = Undici.Dispatcher.DispatchOptions;
type Handler = Record<string, ((...args: unknown[]) => unknown) | undefined>;
type Dispatch = (this: Undici.Dispatcher, options: Options, handler: Handler) => boolean;

/** An Agent passes a request on to a Pool, and that to a Client. Only the first of them reports it. */
const SEEN = Symbol('seen');

function watchEnd(handler: Handler, call: HttpCall): void {
  // undici has two generations of handler, and Node's own fetch may use either.
  const errorArgument = { onComplete: -1, onResponseEnd: -1, onUpgrade: -1, onError: 0, onResponseError: 1 };
  for (const [name, index] of Object.entries(errorArgument)) {
    const original = handler[name];
    if (!original) continue;
    handler[name] = (...args) => {
      call.end(args[index]);
      return original.apply(handler, args);
    };
  }
}

/** Sees every request made through this copy of undici. Node's `fetch` uses its global dispatcher too. */
export function hookUndici(undici: typeof Undici, harness: Harness): void {
  const base = Object.getPrototypeOf(undici.Client.prototype) as { dispatch: Dispatch };
  const dispatch = base.dispatch;
  // Node's own undici, which cannot be hooked, may have got there first.
  undici.setGlobalDispatcher(new undici.Agent());

  base.dispatch = function (given, handler) {
    const attempt = currentAttempt.getStore();
    if (!attempt || attempt.extra || SEEN in given) return dispatch.call(this, given, handler);

    const options = { ...given, [SEEN]: true };
    const origin = new URL(given.origin!);
    void HttpCall.start(harness, attempt, given.method, origin, given.path).then((call) => {
      if (call) watchEnd(handler, call);
      if (!call?.faulted) return dispatch.call(this, options, handler);

      const connect: Undici.buildConnector.connector = (_, callback) => {
        call.dial().then(
          (socket: Socket) => callback(null, socket),
          (error: Error) => callback(error, null),
        );
      };
      return dispatch.call(new undici.Client(origin.origin, { connect }), options, handler);
    });
    return true;
  };
}
