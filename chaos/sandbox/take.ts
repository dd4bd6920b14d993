import { once } from 'node:events';
import type { Socket } from 'node:net';

/** The next `size` bytes. Any later ones stay unread. */
export async function take(socket: Socket, size: number): Promise<Buffer> {
  for (;;) {
    const bytes = socket.read(size) as Buffer | null;
    if (bytes?.length === size) return bytes;
    if (bytes || !socket.readable) throw new Error('The connection closed');
    await once(socket, 'readable');
  }
}
