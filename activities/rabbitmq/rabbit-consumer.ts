import type { Channel, ConsumeMessage } from 'amqplib';
import { structured } from '../events/binary-mode.js';
import type { Inbox } from '../inbox/inbox.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { checkUrl, EXCHANGE, openConnection } from './connection.js';
import type { Connection, Declare, RabbitOptions } from './connection.js';
import { NO_DELIVERY_LIMIT, renew, wasCounted } from './delivery-limit.js';
import { HeldMessages } from './held-messages.js';
import { droppingArguments } from './queue-arguments.js';

export interface RabbitConsumerOptions extends RabbitOptions, LoopOptions {
  inbox: Pick<Inbox, 'receive'>;
  /** A durable queue, declared if it is missing. One for each consumer. */
  queue: string;
  /** The type to declare it with. A queue that exists is used as it is. @default the broker's default */
  queueType?: 'classic' | 'quorum';
  /** The sources to bind it to, as routing patterns. @default all */
  sources?: string[];
  /** How many messages are under way at once. @default 8 */
  prefetch?: number;
}

const ARGUMENTS = {
  classic: { 'x-queue-type': 'classic' },
  quorum: { 'x-queue-type': 'quorum', ...NO_DELIVERY_LIMIT },
};

/** The default priority, so it changes nothing. Only a stream refuses it, which tells a stream from other queues. */
const NOT_FOR_STREAMS = { arguments: { 'x-priority': 0 } };

function namingStream(queue: string, cause: Error): Error {
  if (!cause.message.includes("invalid arg 'x-priority'")) return cause;
  return new Error(
    `The queue ${queue} is a stream, which keeps no place for a consumer, so events would be skipped at each ` +
      'reconnection. Use a quorum or a classic queue',
    { cause },
  );
}

/** Feeds a queue to an inbox, and acknowledges each message after its commit. Reconnects without limit. */
export function startRabbitConsumer(options: RabbitConsumerOptions): Loop {
  checkUrl(options);
  const { inbox, queue, queueType, exchange = EXCHANGE, sources = ['#'], prefetch = 8 } = options;
  const { intervalMs = 1000, onError = console.error } = options;
  if (queueType !== undefined && !Object.hasOwn(ARGUMENTS, queueType))
    throw new TypeError("queueType must be 'classic' or 'quorum'");
  const underWay = new Set<Promise<void>>();
  const held = new HeldMessages(intervalMs);
  let deliveries = 0;
  let connection: Connection | undefined;
  let stopping = false;

  const succeeds = (work: Promise<unknown>): Promise<boolean> =>
    work.then(
      () => true,
      (error: unknown) => (onError(error), false),
    );

  /** While the database is away, the message is held. Giving it back would count towards a delivery limit. */
  async function take(channel: Channel, message: ConsumeMessage, isOpen: () => boolean): Promise<void> {
    const { content, properties } = message;
    const body = structured(content, {
      'content-type': properties.contentType as unknown,
      ...properties.headers,
    });
    const position = deliveries++;
    for (let tries = 0; ; tries++) {
      if (tries > 0 || !held.isEmpty) {
        if (!stopping) await held.hold(position);
        if (stopping || !isOpen()) return;
      }
      if (await succeeds(inbox.receive(body))) break;
      const needsRenewal = tries === 0 && isOpen() && wasCounted(message);
      if (needsRenewal && (await succeeds(renew(options, queue, message)))) break;
    }
    try {
      channel.ack(message);
    } catch {
      // The channel has closed, so the broker delivers the message again.
    }
  }

  async function subscribe(channel: Channel, declare: Declare): Promise<void> {
    const own = connection!;
    let open = true;
    void own.ended.then(() => (open = false));
    const differs = await declare((on) =>
      on.assertQueue(queue, { durable: true, arguments: queueType && ARGUMENTS[queueType] }),
    );
    const dropping = differs ? await droppingArguments(declare, queue) : [];
    for (const source of sources) await channel.bindQueue(queue, exchange, source);
    await channel.prefetch(prefetch);
    await channel.consume(
      queue,
      (message) => {
        if (!message) return own.end(new Error(`RabbitMQ cancelled the consumer of ${queue}`));
        if (stopping) return;
        const taking = take(channel, message, () => open).finally(() => underWay.delete(taking));
        underWay.add(taking);
      },
      NOT_FOR_STREAMS,
    );
    // It is read all the same, since it would drop every event if it were refused.
    if (dropping.length > 0)
      onError(
        new Error(
          `The queue ${queue} drops unread events by its ${dropping.join(', ')}. The later events of their subjects ` +
            'would wait for ever. Use a queue with no limit, or a length limit with x-overflow: reject-publish',
        ),
      );
  }

  const loop = startLoop(options, async () => {
    const reason = await (connection = openConnection(options, subscribe)).ended;
    if (!stopping) throw namingStream(queue, reason);
    return false;
  });

  return {
    async stop() {
      stopping = true;
      held.release();
      const stopped = loop.stop();
      await Promise.all(underWay);
      connection?.end(new Error('The consumer has stopped'));
      await stopped;
    },
  };
}
