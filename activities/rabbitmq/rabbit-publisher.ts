import type { ConfirmChannel } from 'amqplib';
import { CONTENT_TYPE } from '../events/cloud-event.js';
import type { CloudEvent } from '../events/cloud-event.js';
import type { Publisher } from '../outbox/publisher.js';
import { checkUrl, EXCHANGE, openConnection } from './connection.js';
import type { Connection, RabbitOptions } from './connection.js';

/** Publishes persistent messages, and counts one as delivered when a queue has it and the broker confirms. */
export function rabbitPublisher(options: RabbitOptions): Publisher {
  checkUrl(options);
  const { exchange = EXCHANGE } = options;
  // The broker confirms a message that no queue takes, but returns it first.
  const returned = new Set<unknown>();
  /** How to fail each publish that waits for its confirm. */
  const unconfirmed = new Set<(error: Error) => void>();
  let current: Connection | undefined;
  let answers = 0;

  function open(): Connection {
    const connection = openConnection(
      options,
      (channel) => channel.on('return', ({ properties }) => returned.add(properties.messageId)),
      (alarm) => unconfirmed.forEach((fail) => fail(alarm)),
    );
    void connection.ended.then(() => (current = undefined));
    return connection;
  }

  function send(channel: ConfirmChannel, event: CloudEvent): Promise<void> {
    const properties = { persistent: true, mandatory: true, messageId: event.id, contentType: CONTENT_TYPE };
    const route = `${exchange} for ${event.source}`;
    let fail: (error: Error) => void;
    return new Promise<void>((resolve, reject) => {
      unconfirmed.add((fail = reject));
      const body = Buffer.from(JSON.stringify(event));
      channel.publish(exchange, event.source, body, properties, (error?: Error) => {
        answers++;
        if (returned.delete(event.id)) reject(new Error(`No queue is bound to ${route}`));
        else if (error?.message === 'message nacked')
          reject(new Error(`A queue that is bound to ${route} is full or unavailable`));
        else if (error) reject(error);
        else resolve();
      });
    }).finally(() => unconfirmed.delete(fail));
  }

  return {
    async publish(event, signal) {
      const connection = (current ??= open());
      // Silence is the only sign of a half-open connection. If others were confirmed, only a queue is at fault.
      // A blocked connection is kept, since the broker says on it when the alarm has ended.
      const before = answers;
      signal.addEventListener('abort', () => {
        if (answers === before && !connection.alarm()) connection.end(signal.reason as Error);
      });
      const channel = await connection.channel;
      // The broker reads nothing meanwhile, so each try would leave one more copy on its way.
      const alarm = connection.alarm();
      if (alarm) throw alarm;
      await send(channel, event).catch(async (error: unknown) => {
        // Of a connection that has ended, amqplib says only that the channel closed.
        throw await Promise.race([connection.ended, Promise.resolve(error)]);
      });
    },
    close: () => current?.end(new Error('The relay has stopped')),
  };
}
