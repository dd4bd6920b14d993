import { connect, createServer, type Server, type Socket } from 'node:net';
import { deferred } from '../../core/wait.js';
import type { Address } from '../../network/address.js';
import { untouched, type Answer, type DeliveryHandler, type EventHandlers } from '../delivery.js';
import { encode, messageId, METHODS, pastStrings, readCommands, type Command } from './frames.js';

const ANSWERS = [METHODS.ack, METHODS.nack, METHODS.reject];

/** Where a message's delivery tag lies in its method. A publish has none: both sides count. */
function tagOffset({ method, args }: Command): number | undefined {
  if (method === METHODS.publish) return undefined;
  return method === METHODS.deliver ? pastStrings(args, 0, 1) : 0;
}

/**
 * One direction of one channel. The receiver gets numbers of the interceptor's own and answers to it, so a
 * message can be dropped, repeated or overtaken while its connection lives on.
 */
class Leg {
  /** Whether the receiver answers: confirms are on, or the consumer acknowledges. */
  answers = false;
  private readonly waiting = new Map<bigint, (answer?: Answer) => void>();
  private readonly closed = deferred();
  private open = true;
  private taken = 0n;
  private given = 0n;

  constructor(
    private readonly sender: Socket,
    private readonly receiver: Socket,
  ) {}

  /** Numbers start again with confirms. */
  beginConfirms(): void {
    if (!this.answers) [this.answers, this.taken, this.given] = [true, 0n, 0n];
  }

  async carry(message: Command, intercept: DeliveryHandler): Promise<void> {
    const { channel, args, header, body } = message;
    const offset = tagOffset(message);
    const tag = offset === undefined ? ++this.taken : args.readBigUInt64BE(offset);
    const { answers } = this;
    const key = pastStrings(args, offset === undefined ? 2 : offset + 9, 1);
    const answer = await intercept({
      body: body!,
      envelope: `${args.toString()} ${header!.toString()}`,
      label: args.toString('utf8', key + 1, pastStrings(args, key, 1)),
      transportId: messageId(header!),
      forward: (changed = body!) => this.forward({ ...message, body: changed }, answers),
      abandoned: () => this.closed.promise,
    });
    if (!answers || !this.open) return;

    // A message with no answer goes back to its sender, as it would if the connection had been lost.
    const reply = Buffer.alloc(9);
    reply.writeBigUInt64BE(tag);
    reply[8] = !answer || answer.result === 'failed' ? 0b10 : 0;
    const method = answer?.result === 'accepted' ? METHODS.ack : METHODS.nack;
    this.sender.write(encode({ channel, method, args: reply }));
  }

  hear({ method, args }: Command): void {
    const [tag, flags] = [args.readBigUInt64BE(), args[8]!];
    const multiple = method !== METHODS.reject && (flags & 1) === 1;
    const requeue = flags & (method === METHODS.reject ? 0b01 : 0b10);
    const result = method === METHODS.ack ? 'accepted' : requeue ? 'failed' : 'rejected';
    for (const [each, resolve] of this.waiting) {
      if (each !== tag && !(multiple && (each < tag || tag === 0n))) continue;
      this.waiting.delete(each);
      resolve({ result });
    }
  }

  close(): void {
    this.open = false;
    this.closed.resolve();
    for (const resolve of this.waiting.values()) resolve();
  }

  private async forward(message: Command, answers: boolean): Promise<Answer | undefined> {
    if (!this.open) return undefined;
    const [args, offset, tag] = [Buffer.from(message.args), tagOffset(message), ++this.given];
    if (offset !== undefined) args.writeBigUInt64BE(tag, offset);
    this.receiver.write(encode({ ...message, args }));
    return answers ? new Promise((resolve) => this.waiting.set(tag, resolve)) : { result: 'accepted' };
  }
}

function join(client: Socket, broker: Socket, handlers: EventHandlers): void {
  const channels = new Map<number, { up: Leg; down: Leg }>();

  function hear(command: Command, to: Socket): void {
    const { channel, method, args } = command;
    const legs = channels.get(channel) ?? { up: new Leg(client, broker), down: new Leg(broker, client) };
    channels.set(channel, legs);
    if (method === METHODS.publish) return void legs.up.carry(command, handlers.publish);
    if (method === METHODS.deliver) return void legs.down.carry(command, handlers.deliver);
    if (method === METHODS.getOk) return void legs.down.carry(command, untouched);
    if (ANSWERS.includes(method)) return (to === broker ? legs.down : legs.up).hear(command);

    if (method === METHODS.confirmSelect) legs.up.beginConfirms();
    if (method === METHODS.consume) legs.down.answers = !(args[pastStrings(args, 2, 2)]! & 0b10);
    if (method === METHODS.get) legs.down.answers = !(args[pastStrings(args, 2, 1)]! & 0b01);
    if (method === METHODS.channelClose) {
      for (const leg of [legs.up, legs.down]) leg.close();
      channels.delete(channel);
    }
    to.write(encode(command));
  }

  for (const [from, to] of [
    [client, broker],
    [broker, client],
  ] as const) {
    // A turn each, so that an answer has passed through the interceptor before the close that follows it.
    const inTurn = (work: () => void): void => void setImmediate(work);
    readCommands(
      from,
      (command) => inTurn(() => hear(command, to)),
      (bytes) => inTurn(() => to.write(bytes)),
    );
    from.on('error', () => {});
    from.on('close', () =>
      inTurn(() => {
        for (const { up, down } of channels.values()) for (const leg of [up, down]) leg.close();
        to.end();
      }),
    );
  }
}

/** Stands in for the broker, for any AMQP 0-9-1 client. */
export function amqpInterceptor(broker: Address, handlers: EventHandlers): Server {
  return createServer({ noDelay: true }, (client) =>
    join(client, connect({ ...broker, noDelay: true }), handlers),
  );
}
