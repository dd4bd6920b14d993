import { connect, type Socket } from 'node:net';
import type { Address } from '../../network/address.js';
import { bytes } from './encoding.js';

/** Each request and response has its length before it. */
export function readFrames(socket: Socket, onFrame: (frame: Buffer) => void): void {
  let rest = Buffer.alloc(0);
  socket.on('data', (chunk: Buffer) => {
    rest = Buffer.concat([rest, chunk]);
    for (
      let end;
      rest.length >= 4 && rest.length >= (end = 4 + rest.readUInt32BE());
      rest = rest.subarray(end)
    )
      onFrame(rest.subarray(4, end));
  });
}

export class ConnectionLost extends Error {}

/** A connection to the broker, which answers requests in the order they came. */
export class BrokerConnection {
  private readonly socket: Socket;
  private readonly waiting: ((response?: Buffer) => void)[] = [];

  constructor(broker: Address) {
    this.socket = connect({ ...broker, noDelay: true }).on('error', () => {});
    readFrames(this.socket, (response) => this.waiting.shift()?.(response));
    this.socket.on('close', () => this.waiting.splice(0).forEach((resolve) => resolve()));
  }

  async ask(request: Buffer): Promise<Buffer> {
    const response = await new Promise<Buffer | undefined>((resolve) => {
      if (this.socket.destroyed) return resolve(undefined);
      this.waiting.push(resolve);
      this.socket.write(bytes(request));
    });
    if (!response) throw new ConnectionLost('The broker closed the connection');
    return response;
  }

  close(): void {
    this.socket.destroy();
  }
}
