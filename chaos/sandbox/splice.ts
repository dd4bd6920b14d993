import { connect, type Socket } from 'node:net';
import type { Address } from '../network/address.js';

/** Joins two connections, so that each sees the other end as it ended: closed, half closed or reset. */
export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.allowHalfOpen = true;
    from.setNoDelay().on('error', () => {});
    from.on('close', (wasReset) => (wasReset ? reset(to) : to.destroySoon())).pipe(to);
  }
  if (one.destroyed) reset(other);
}

export function reset(socket: Socket): void {
  // The kernel takes no reset for a connection that is being shut down.
  if (socket.writable && !socket.connecting) socket.resetAndDestroy();
  else socket.destroy();
}

const FIRST_BYTES_MS = 2000;

/** It waits for the client to speak, as Node's `fetch` hangs if its first connection ends before that. */
export function refuse(client: Socket): void {
  client.once('data', () => reset(client)).setTimeout(FIRST_BYTES_MS, () => reset(client));
}

export const forward = (client: Socket, target: Address): void => splice(client, connect(target));
