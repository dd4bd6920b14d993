/** `failed`: the sender is to try again. `rejected`: it is not. */
export interface Answer {
  result: 'accepted' | 'failed' | 'rejected';
  http?: { status: number; headers: Record<string, string | string[] | undefined>; body: Buffer };
  /** For a publish to Kafka or Kinesis: resolves when the consumer has moved past the record. */
  consumed?: Promise<void>;
}

/** One message on its way, over HTTP or through a broker. */
export interface Delivery {
  body: Buffer;
  /** Its path and headers, or its routing key and properties. */
  envelope: string;
  /** Its name, if its body gives none. */
  label: string;
  /** Its `ce-id` header, or its `messageId`. */
  transportId?: string;
  /** Hands it, or a changed body, to the receiver. Resolves to nothing if the connection was lost first. */
  forward(body?: Buffer): Promise<Answer | undefined>;
  /** The sender's connection has closed. */
  abandoned(): Promise<unknown>;
}

/** Resolves to what the sender hears. With no answer, it has to take the message for lost. */
export type DeliveryHandler = (delivery: Delivery) => Promise<Answer | undefined>;

/** Where an interceptor hands its messages: as a relay publishes them, and as a consumer is given them. */
export interface EventHandlers {
  publish: DeliveryHandler;
  deliver: DeliveryHandler;
}

export const untouched: DeliveryHandler = (delivery) => delivery.forward();
