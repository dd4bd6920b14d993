import type { ReplyWords } from '../../core/fault-settings.js';
import { isRecord } from '../../core/garbage.js';
import { bodyData } from '../../protocols/http/body-data.js';
import type { Reply, Request, RewrittenReply } from '../../protocols/http/exchange.js';
import { looksLikeId, segmentsOf } from '../../protocols/http/http.js';
import { findKey } from '../../protocols/http/idempotency-key.js';
import { ENVELOPES } from '../../protocols/http/made-ids.js';
import {
  bytesOf,
  casedLike,
  fieldsIn,
  idsIn,
  madeId,
  mentions,
  namesStatus,
  openReply,
} from './documents.js';
import { replyFrom, sampleOf } from './sample.js';
import type { Asked, ServiceCall, ServiceFault } from './service-fault.js';

/** The mode in which the write never happens. In the other it does, and only the news of that is late. */
export const FAILS = 'fails';

export const UNDER_WAY = /^(pending|processing|queued|accepted|submitted|running|in.?progress)$/i;
/** A flag such as `paid` says the same as the status does, and has to agree with it. */
const DONE_FLAG = /^(is_?)?(?!accepted|queued|received|created|enabled)[a-z]*(ed|paid|done|complete)$/i;

/** The status of the reply's own subject, and not that of something which it only refers to. */
export function statusIn(
  document: unknown,
  { field }: ReplyWords = {},
): ReturnType<typeof fieldsIn>[0] | undefined {
  const isWrapper = (name: string): boolean =>
    ENVELOPES.includes(name) || (isRecord(document) && Object.keys(document).length === 1);
  const found = fieldsIn(document).filter(
    ({ holder, name, path }) =>
      typeof holder[name] === 'string' &&
      (field
        ? name === field
        : namesStatus(name) &&
          (path.length === 1 || isWrapper(path[0]!)) &&
          /^[a-z][\w -]+$/i.test(holder[name])),
  );
  // An envelope's own status is about the call.
  const inner = found.filter(({ path }) => ENVELOPES.includes(path[0]!));
  const among = inner.length > 0 ? inner : found;
  return among.find(({ name }) => /^status$/i.test(name)) ?? among[0];
}

function saying(reply: Reply, state: 'pending' | 'failed', words: ReplyWords): RewrittenReply | undefined {
  const document = openReply(reply);
  const status = statusIn(document, words);
  if (!status) return undefined;
  const { holder, name } = status;
  const usual = holder[name] as string;
  const word =
    words[state] ?? (state === 'pending' && UNDER_WAY.test(usual) ? usual : casedLike(usual, state));
  holder[name] = word;
  for (const flag of Object.keys(holder))
    if (holder[flag] === true && DONE_FLAG.test(flag)) holder[flag] = false;
  return {
    ...reply,
    body: bytesOf(document),
    wellFormed: true,
    symptom: `the reply's ${name} was "${word}"`,
  };
}

const keyOf = (request: Request): string | null => findKey(request.headers, request.path, bodyData(request));

/** Whether a read is of what the write made, going by its path, and by ids that the write had too. */
function looksUp(read: Asked, write: Asked): boolean {
  const [own, written] = [segmentsOf(read.path), segmentsOf(write.path)];
  const collection = written.slice(0, written.findLastIndex((segment) => !looksLikeId(segment)) + 1);
  const known = [...idsIn(write), keyOf(write)];
  return (
    collection.every((segment, index) => own[index] === segment) &&
    idsIn(read).every((id) => known.includes(id))
  );
}

export const pendingReply: ServiceFault = {
  name: 'pending-reply',
  description: 'A write is answered "pending", and only later fails or succeeds.',
  decisive: true,
  offers(call, { trial, words }) {
    const status = call.reads ? undefined : statusIn(openReply(call.reply), words);
    if (!status) return [];
    const word = status.holder[status.name] as string;
    const fails = { at: call.at, word, mode: FAILS, sample: sampleOf(call, trial) };
    const isUnderWay = call.reply.status === 202 || word === words.pending || UNDER_WAY.test(word);
    return isUnderWay ? [{ ...fails, mayAwaitMessage: true }] : [fails, { at: call.at, mode: 'succeeds' }];
  },
  play({ mode, sample }, { trial, words }) {
    let made: { write: Asked; reply: Reply; id?: string } | undefined;
    let withheld = mode === FAILS;
    let [looks, sentAgain] = [0, false];

    /** The first look finds it still pending. A mock may have no route for that, as it never says "pending". */
    async function look(call: ServiceCall, isKnown: boolean): Promise<RewrittenReply | undefined> {
      const own = isKnown ? await call.forward() : undefined;
      const shown = own && own.status < 400 ? own : { ...made!.reply, status: 200 };
      if (looks++ === 0 && !sentAgain) return saying(shown, 'pending', words);
      if (withheld) return saying(shown, 'failed', words);
      return shown === own ? undefined : { ...shown, wellFormed: true, symptom: 'it had succeeded' };
    }

    return {
      async atPoint(call) {
        const own = withheld ? undefined : await call.forward();
        made = {
          write: call,
          ...(own ? { reply: own, id: madeId(call, own) } : replyFrom(sample!, call, trial)),
        };
        const pending = saying(made.reply, 'pending', words);
        if (!pending) made = undefined;
        return pending && { ...pending, wellFormed: !withheld };
      },
      async elsewhere(call) {
        if (call.origin !== made?.write.origin) return undefined;
        const { write, id } = made;
        const isNamed = mentions(call, id);
        if (call.reads) {
          if (isNamed) return look(call, mode !== FAILS);
          return !sentAgain && looksUp(call, write) ? look(call, true) : undefined;
        }
        if (call.path === write.path && !isNamed) {
          sentAgain = true;
          // Under the same key it is the same write, which now goes through.
          if (keyOf(call) && keyOf(call) === keyOf(write)) withheld = false;
          return undefined;
        }
        // The real service would know the id, as when it is asked to cancel what has failed.
        const isUnknown = isNamed && withheld && (await call.forward()).status >= 400;
        return isUnknown ? saying({ ...made.reply, status: 200 }, 'failed', words) : undefined;
      },
    };
  },
};
