import { entriesOf } from '../../core/journal.js';
import type { MessageResult } from '../../core/observation.js';
import { sameOccurrence, type Plan, type Point } from '../../core/plan.js';
import type { Recorder } from '../../core/recorder.js';
import { deferred } from '../../core/wait.js';
import type { Injection, MessageContext } from '../../faults/contexts.js';
import { kindOf } from '../../faults/kinds.js';
import type { Message, Reply } from './message-router.js';

/** gRPC's status. */
const NOT_FOUND = 5;

export interface MessagesOptions {
  plan: Plan;
  recorder: Recorder;
  injection(fault: number, at: Point): Injection;
  hold(fault: number, ...hold: Parameters<MessageContext['hold']>): ReturnType<MessageContext['hold']>;
  /** Resolves once the attempts that are now held have gone on, and the saga is idle again. Nothing if none is held. */
  afterHeldAttempts(): Promise<unknown> | undefined;
}

const resultOf = (reply: Promise<Reply>): Promise<MessageResult> =>
  reply.then(
    ({ outcome }) => (outcome?.failure ? 'refused' : 'accepted'),
    (error: { code?: number }) => (error.code === NOT_FOUND ? 'closed' : 'refused'),
  );

/**
 * Numbers a trial's signals and updates, and lands the plan's faults on them. A held message keeps its sender
 * waiting, so a sender that awaits each message keeps its order.
 */
export class LiveMessages {
  /** How many senders wait for an answer. */
  unanswered = 0;
  /** Those that have left for the engine, and have not been answered. */
  readonly onTheirWay = new Set<Message>();
  /** By the id under which a client sends a signal again when it has waited too long. */
  private readonly signals = new Map<string, Promise<Reply>>();
  private readonly updateIds = new Set<string>();

  constructor(private readonly options: MessagesOptions) {}

  receive(message: Message): Promise<Reply> {
    const { type, name, updateId, requestId = '' } = message;
    const { plan, recorder } = this.options;
    if (updateId && this.updateIds.has(updateId)) return message.send();
    if (this.signals.has(requestId)) return this.signals.get(requestId)!;
    if (updateId) this.updateIds.add(updateId);

    const earlier = entriesOf(recorder, 'message').filter(
      ({ at }) => at.event === type && at.activity === name && at.attempt === 1,
    );
    const at: Point = { event: type, activity: name, occurrence: earlier.length + 1, attempt: 1 };
    recorder.add({ type: 'message', at });
    const index = plan.faults.findIndex((fault) => sameOccurrence(fault.at, at));
    const reply = index < 0 ? this.deliver(message, at) : this.inject(message, at, index);
    if (requestId) this.signals.set(requestId, reply);
    this.unanswered++;
    return reply.finally(() => this.unanswered--);
  }

  private inject(message: Message, at: Point, index: number): Promise<Reply> {
    const { options } = this;
    const injection = options.injection(index, at);
    const kind = kindOf(injection.fault);
    const answer = deferred<Reply | Promise<Reply>>();
    // An update's handler may never finish.
    const heard = (reply: Promise<Reply>): Promise<MessageResult> =>
      Promise.race([resultOf(reply), injection.over.then(() => 'closed' as const)]);
    const context: MessageContext = {
      ...injection,
      hold: (hold) => options.hold(index, hold),
      acknowledge: () => answer.resolve({}),
      overtaken: options.recorder.next(
        (entry) => entry.type === 'message-answered' && !sameOccurrence(entry.at, at),
      ),
      deliver: () => {
        const reply = this.deliver(message, at);
        answer.resolve(reply);
        return heard(reply);
      },
      resend: () => {
        const copy = { ...at, attempt: 2 };
        options.recorder.add({ type: 'message', at: copy });
        return heard(this.send({ ...message, send: () => message.sendCopy() }, copy));
      },
    };
    if (kind.target === 'message') injection.later(async () => kind.inject(context));
    else answer.resolve(this.deliver(message, at));
    return answer.promise.then((reply) => reply);
  }

  /** A sender that is told "not now" tries again, as the message is early or late by the harness's doing. */
  private async deliver(message: Message, at: Point): Promise<Reply> {
    const reply = this.send(message, at);
    const later = (await resultOf(reply)) === 'refused' && this.options.afterHeldAttempts();
    if (!later) return reply;
    await later;
    return this.send(message, at);
  }

  private send(message: Message, at: Point): Promise<Reply> {
    this.onTheirWay.add(message);
    const reply = message.send();
    void resultOf(reply).then((result) => {
      this.onTheirWay.delete(message);
      this.options.recorder.add({ type: 'message-answered', at, result });
    });
    return reply;
  }
}
