// The client's public interface has no errors once it is connected: it logs them, and tries again for ever, even after
// a fatal one. So they are heard on the binding to librdkafka that lies beneath it.
import type { KafkaConsumer, KafkaProducer } from './client.js';

type Fetched = (error: Error | null, messages: unknown) => void;

interface Binding {
  on(event: 'event.log', listener: (line: { fac: string; message: string }) => void): unknown;
  on(event: 'event.error', listener: (error: Error) => void): unknown;
  consume(count: number, done: Fetched): void;
}

/** librdkafka's error codes. */
const FATAL = -150;
export const TOO_LARGE = 10;
export const INVALID_RECORD = 87;

export const codeOf = (error: unknown): unknown => (error as { code?: unknown }).code;
export const isFatal = (error: unknown): boolean => codeOf(error) === FATAL;

const bindingOf = (client: KafkaProducer | KafkaConsumer): Binding =>
  (client as unknown as { _getInternalClient(): Binding })._getInternalClient();

/** Hears why a connected client has failed for good. Only the log has the cause, and the error itself can get lost. */
export function onFatal(client: KafkaProducer | KafkaConsumer, listener: (cause: string) => void): void {
  bindingOf(client).on('event.log', ({ fac, message }) => {
    if (fac === 'FATAL') listener(message.replace(/^.*?Fatal error: /, ''));
  });
}

/** Hears of what a connected consumer will try again, such as a lost broker or a topic that it may not read. */
export function onSetback(consumer: KafkaConsumer, listener: (error: Error) => void): void {
  const binding = bindingOf(consumer);
  const hear = (error: Error | null): unknown => error && !isFatal(error) && listener(error);
  binding.on('event.error', hear);
  const consume = binding.consume.bind(binding);
  // On a quiet topic, version 1.7.0 asks for 0 messages, which starts a loop that reads them all and hands over none.
  binding.consume = (count, done) =>
    consume(Math.max(count, 1), (error, messages) => {
      done(error, messages);
      hear(error);
    });
}
