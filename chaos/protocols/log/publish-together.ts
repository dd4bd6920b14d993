import { deferred } from '../../core/wait.js';
import type { Answer, Delivery, DeliveryHandler } from '../delivery.js';

export type LogMessage = Omit<Delivery, 'forward' | 'abandoned'>;

/** The broker's reply to a request, and what that says of each of its messages. */
export interface Sent<Reply> {
  reply: Reply;
  answers: Answer[];
}

/**
 * Hands each message of one request to the handler. They share a fate, as they share a connection: the request
 * goes on once all have been forwarded, and there is no reply if any of them is to go unanswered.
 */
export async function publishTogether<Reply>(
  messages: LogMessage[],
  publish: DeliveryHandler,
  send: () => Promise<Sent<Reply>>,
  abandoned: Delivery['abandoned'],
): Promise<Reply | undefined> {
  const decisions = messages.map(() => deferred<boolean>());
  const sent = Promise.all(decisions.map(({ promise }) => promise)).then((forwarded) =>
    forwarded.every(Boolean) ? send().catch(() => undefined) : undefined,
  );
  const heard = await Promise.all(
    messages.map((message, index) => {
      const decide = decisions[index]!.resolve;
      const forward = async (): Promise<Answer | undefined> => (decide(true), (await sent)?.answers[index]);
      return publish({ ...message, forward, abandoned }).finally(() => decide(false));
    }),
  );
  return heard.every(Boolean) ? (await sent)?.reply : undefined;
}
