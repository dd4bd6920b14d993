import { connect } from 'amqplib';
import type { Channel, ChannelModel, ConfirmChannel } from 'amqplib';
import { requireUrl } from '../check-options.js';

export interface RabbitOptions {
  /** Such as `amqp://user:password@host/vhost`. */
  url: string;
  /** A durable topic exchange, declared if it is missing. An event's source is its routing key. @default "events" */
  exchange?: string;
}

export const EXCHANGE = 'events';

/** A connection with one channel. Whatever goes wrong with either ends both. */
export interface Connection {
  channel: Promise<ConfirmChannel>;
  /** Resolves to the reason. */
  ended: Promise<Error>;
  /** Why the broker has stopped reading from this connection, for as long as it has. */
  alarm(): Error | undefined;
  /** Destroys the socket, since a half-open one never answers a goodbye. */
  end(reason: Error): void;
}

/** Resolves to the broker's words, if what exists has other arguments. */
export type Declare = (declaration: (channel: Channel) => Promise<unknown>) => Promise<string | undefined>;

const OPEN_MS = 10_000;
/** The broker compares durability first, so what differs only in these is still durable. */
const OTHER_ARGUMENTS = /inequivalent arg '(x-|alternate-exchange)/;

/** Accepts what exists with arguments of its own, such as a quorum queue. That answer closes the channel. */
async function declare(connection: ChannelModel, declaration: Parameters<Declare>[0]): ReturnType<Declare> {
  const channel = (await connection.createChannel()).on('error', () => {});
  try {
    await declaration(channel);
    await channel.close();
    return undefined;
  } catch (error) {
    const { message } = error as Error;
    if (!OTHER_ARGUMENTS.test(message)) throw error;
    return message;
  }
}

export function checkUrl({ url }: RabbitOptions): void {
  requireUrl(url, 'amqp', 'an amqp or amqps URL');
}

export function openConnection(
  { url, exchange = EXCHANGE }: RabbitOptions,
  setUp: (channel: ConfirmChannel, declare: Declare) => unknown,
  onAlarm?: (alarm: Error) => void,
): Connection {
  let alarm: Error | undefined;
  const life = new AbortController();
  const end = (reason: Error): void => life.abort(reason);
  const ended = new Promise<Error>((resolve) =>
    life.signal.addEventListener('abort', () => resolve(life.signal.reason as Error)),
  );
  const timer = setTimeout(end, OPEN_MS, new Error(`RabbitMQ did not answer within ${OPEN_MS} ms`));

  async function open(): Promise<ConfirmChannel> {
    const socketOptions = { signal: life.signal, noDelay: true };
    const connection = await connect(url, socketOptions);
    const closed = (error = new Error('The connection to RabbitMQ closed')): void => end(error);
    connection.on('error', end).on('close', closed);
    connection.on('unblocked', () => (alarm = undefined));
    connection.on('blocked', (reason: string) => {
      alarm = new Error(`RabbitMQ takes no messages while it is ${reason}`);
      onAlarm?.(alarm);
    });
    const channel = (await connection.createConfirmChannel()).on('error', end);
    await declare(connection, (on) => on.assertExchange(exchange, 'topic', { durable: true }));
    await setUp(channel, (declaration) => declare(connection, declaration));
    return channel;
  }

  const channel = Promise.race([open(), ended.then((reason) => Promise.reject(reason))]);
  void channel.catch(end).finally(() => clearTimeout(timer));
  return { channel, ended, end, alarm: () => alarm };
}
