import type { Server } from 'node:net';
import { addressOf, type Address } from '../../network/address.js';
import { amqpInterceptor } from '../../protocols/amqp/interceptor.js';
import type { EventHandlers } from '../../protocols/delivery.js';
import { kafkaInterceptor } from '../../protocols/kafka/interceptor.js';
import { kinesisInterceptor } from '../../protocols/kinesis/interceptor.js';
import type { Partitions } from '../../protocols/log/partitions.js';
import type { BrokerName } from '../../suite/brokers.js';

interface InterceptorOptions {
  url: string;
  handlers: EventHandlers;
  /** One for all of a path's interceptors. */
  partitions: Partitions;
  /** Where its clients dial. */
  advertised: () => Address;
  fail: (error: unknown) => void;
}

export interface Broker {
  interceptor(options: InterceptorOptions): Server;
  /** It keeps records in order, and a consumer has only a place among them: none is acknowledged by itself. */
  log?: true;
  /** Its consumer keeps that place in a database, so not every commit is an event's. */
  checkpoints?: true;
}

export const BROKERS: Record<BrokerName, Broker> = {
  rabbitmq: { interceptor: ({ url, handlers }) => amqpInterceptor(addressOf(new URL(url)), handlers) },
  kafka: {
    interceptor: ({ url, advertised, fail, ...records }) =>
      kafkaInterceptor({ broker: addressOf(new URL(url)), advertised, fail }, records),
    log: true,
  },
  kinesis: {
    interceptor: ({ url, handlers, partitions }) => kinesisInterceptor(url, handlers, partitions),
    log: true,
    checkpoints: true,
  },
};
