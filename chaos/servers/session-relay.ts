import { once } from 'node:events';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import type { Host } from '../core/host.js';
import { addressOf, type Address } from '../network/address.js';

export interface SessionRelay {
  /** The store's URL, by way of the relay. */
  url: string;
  /** Whether a session came through it. */
  has(session: number): boolean;
}

/**
 * Tells the web servers' sessions at a store from those of the suite, its relays and its consumers. It has a thread of
 * its own, as `setup` may block this one while it waits for a web server. `catchUp` waits for a closed session's changes.
 */
export async function startSessionRelay(
  host: Pick<Host, 'onClose' | 'fail'>,
  store: 'postgres' | 'mysql' | 'redis',
  url: string,
  catchUp: () => Promise<void>,
): Promise<SessionRelay> {
  const { port1: messages, port2: port } = new MessageChannel();
  const parsed = new URL(url);
  const target = { ...addressOf(parsed), port: Number(parsed.port || 5432) };
  const thread = new Worker(new URL('session-relay-main.js', import.meta.url), {
    ...{ workerData: { store, target, port }, transferList: [port] },
    execArgv: [],
  }).on('error', host.fail);
  host.onClose(() => thread.terminate());
  const [address] = (await once(messages, 'message')) as [Address];

  const sessions = new Map<number, object>();
  function hear([session, open]: [number, boolean]): void {
    if (open) return void sessions.set(session, {});
    const closed = sessions.get(session);
    catchUp().then(
      () => sessions.get(session) === closed && sessions.delete(session),
      () => {},
    );
  }
  messages.on('message', hear);
  return {
    url: Object.assign(parsed, { hostname: address.host, port: address.port }).href,
    has(session) {
      for (let next; (next = receiveMessageOnPort(messages));) hear(next.message as [number, boolean]);
      return sessions.has(session);
    },
  };
}
