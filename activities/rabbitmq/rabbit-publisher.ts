import { CONTENT_TYPE } from '../events/cloud-event.js';
import type { Publisher } from '../outbox/publisher.js';
import { checkUrl, EXCHANGE, openConnection } from './connection.js';
import type { Connection, RabbitOptions } from './connection.js';

/** Publishes persistent messages, and counts one as delivered when a queue has it and the broker confirms. */
export function rabbitPublisher(options: RabbitOptions): Publisher {
  checkUrl(options);
  const { exchange = EXCHANGE } = options;
  // The broker confirms a message that no queue takes, but returns it first.
  const returned = new Set<unknown>();
  let current: Connection | undefined;
  let answers = 0;

  function open(): Connection {
    const connection = openConnection(options, (channel) =>
      channel.on('return', ({ properties }) => returned.add(properties.messageId)),
    );
    void connection.ended.then(() => (current = undefined));
    return connection;
  }

  return {
    async publish(event, signal) {
      const connection = (current ??= open());
      // Silence is the only sign of a half-open connection. If others were confirmed, only a queue is at fault.
      const before = answers;
      signal.addEventListener('abort', () => answers === before && connection.end(signal.reason as Error));
      const channel = await connection.channel;
      const properties = {
        persistent: true,
        mandatory: true,
        messageId: event.id,
        contentType: CONTENT_TYPE,
      };
      await new Promise<void>((resolve, reject) =>
        channel.publish(
          exchange,
          event.source,
          Buffer.from(JSON.stringify(event)),
          properties,
          (error?: Error) => {
            answers++;
            if (returned.delete(event.id))
              reject(new Error(`No queue is bound to ${exchange} for ${event.source}`));
            else if (error) reject(error);
            else resolve();
          },
        ),
      );
    },
    close: () => current?.end(new Error('The relay has stopped')),
  };
}
