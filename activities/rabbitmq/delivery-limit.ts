// A quorum queue counts each time that a message comes back to it, whether by a rejection, a lost connection or the
// broker's time-out for an acknowledgement. Past its delivery limit, 20 by default, it drops the message.
import type { Message } from 'amqplib';
import { openConnection } from './connection.js';
import type { Connection, RabbitOptions } from './connection.js';

/** RabbitMQ 4 also takes -1, but 3 does not. */
export const NO_DELIVERY_LIMIT = { 'x-delivery-limit': 2 ** 31 - 1 };

export function wasCounted({ properties }: Message): boolean {
  return Number(properties.headers?.['x-delivery-count']) > 0;
}

/**
 * Puts a copy at the end of the queue, where its count starts again. It has a connection of its own, since a refusal
 * closes the channel, which would count against each message that the consumer holds.
 */
export async function renew(
  options: RabbitOptions,
  queue: string,
  { content, properties }: Message,
): Promise<void> {
  // CC would route it to other queues, and the broker checks userId against the sender.
  const headers = Object.fromEntries(
    Object.entries(properties.headers ?? {}).filter(([name]) => !['x-delivery-count', 'CC'].includes(name)),
  );
  const connection: Connection = openConnection(
    options,
    (channel) => {
      channel.sendToQueue(queue, content, { ...properties, headers, userId: undefined, persistent: true });
      return channel.waitForConfirms();
    },
    (alarm) => connection.end(alarm),
  );
  try {
    await connection.channel;
  } catch (cause) {
    throw new Error(`Could not send a message back to ${queue}, whose delivery limit may drop it`, { cause });
  } finally {
    connection.end(new Error('The message was sent'));
  }
}
