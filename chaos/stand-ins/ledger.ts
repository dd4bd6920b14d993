import { isAccepted } from '../protocols/http/http.js';
import { findKey } from '../protocols/http/idempotency-key.js';
import { contentOf } from '../protocols/http/write-identity.js';
import type { Asked } from './asked.js';
import type { Answer } from './player.js';

/** Applies a request, and answers it. */
export type Service = (asked: Asked, origin: string) => Answer | Promise<Answer>;

interface Keyed {
  call: string;
  content: string;
  answer: Promise<Answer | undefined>;
}

/** Numbers the writes that a service accepts, and answers a repeat that has the same idempotency key as it did the first. */
export function withLedger(service: Service): Service {
  const byKey = new Map<string, Keyed[]>();
  let entries = 0;

  async function apply(asked: Asked, origin: string): Promise<Answer> {
    const answer = await service(asked, origin);
    return asked.writes && isAccepted(answer.reply.status) ? { ...answer, entry: ++entries } : answer;
  }

  return async (asked, origin) => {
    const key = asked.writes ? findKey(asked.headers, asked.path, asked.data) : null;
    if (key === null) return apply(asked, origin);
    const [call, content] = [`${asked.method} ${asked.segments.join('/')}`, contentOf(asked, asked.data)];
    const earlier = byKey.get(key) ?? [];
    // A repeat waits for the first copy, which does not keep its key if it is refused.
    const answering = Promise.all(earlier.map((each) => each.answer)).then(
      async (answers): Promise<Answer> => {
        const taken = earlier.flatMap((each, index) => (answers[index]?.entry ? { ...each, index } : []));
        const first = taken.find((each) => each.call === call);
        const keyReused = (taken.length > 0 && first?.content !== content) || undefined;
        return first
          ? { ...answers[first.index]!, repeat: true, keyReused }
          : { ...(await apply(asked, origin)), keyReused };
      },
    );
    byKey.set(key, [...earlier, { call, content, answer: answering.catch(() => undefined) }]);
    return answering;
  };
}
