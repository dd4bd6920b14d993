import { setTimeout as sleep } from 'node:timers/promises';
import type { Channel, ConsumeMessage } from 'amqplib';
import type { Inbox } from '../inbox/inbox.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { checkUrl, EXCHANGE, openConnection } from './connection.js';
import type { Connection, RabbitOptions } from './connection.js';

export interface RabbitConsumerOptions extends RabbitOptions, LoopOptions {
  inbox: Pick<Inbox, 'receive'>;
  /** A durable queue, declared if it is missing. One for each consumer. */
  queue: string;
  /** The sources to bind it to, as routing patterns. @default all */
  sources?: string[];
  /** How many messages are under way at once. @default 8 */
  prefetch?: number;
}

/** Feeds a queue to an inbox, and acknowledges each message after its commit. Reconnects without limit. */
export function startRabbitConsumer(options: RabbitConsumerOptions): Loop {
  checkUrl(options);
  const { inbox, queue, exchange = EXCHANGE, sources = ['#'], prefetch = 8 } = options;
  const { intervalMs = 1000, onError = console.error } = options;
  const underWay = new Set<Promise<void>>();
  let connection: Connection | undefined;
  let stopping = false;

  async function take(channel: Channel, message: ConsumeMessage): Promise<void> {
    const kept = await inbox.receive(message.content).catch((error: unknown) => void onError(error));
    // The database is away, and the message would come straight back.
    if (!kept) await sleep(intervalMs);
    try {
      if (kept) channel.ack(message);
      else channel.nack(message);
    } catch {
      // The channel has closed, so the broker delivers the message again.
    }
  }

  async function subscribe(channel: Channel): Promise<void> {
    await channel.assertQueue(queue, { durable: true });
    for (const source of sources) await channel.bindQueue(queue, exchange, source);
    await channel.prefetch(prefetch);
    await channel.consume(queue, (message) => {
      if (!message) return connection!.end(new Error(`RabbitMQ cancelled the consumer of ${queue}`));
      if (stopping) return;
      const taking = take(channel, message).finally(() => underWay.delete(taking));
      underWay.add(taking);
    });
  }

  const loop = startLoop(options, async () => {
    const reason = await (connection = openConnection(options, subscribe)).ended;
    if (!stopping) throw reason;
    return false;
  });

  return {
    async stop() {
      stopping = true;
      const stopped = loop.stop();
      await Promise.all(underWay);
      connection?.end(new Error('The consumer has stopped'));
      await stopped;
    },
  };
}
