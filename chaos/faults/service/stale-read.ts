import { isRecord } from '../../core/garbage.js';
import { sameAttempt } from '../../core/plan.js';
import { suggestsSecret } from '../../core/secret-names.js';
import { leavesOf } from '../../protocols/http/body-data.js';
import type { Reply } from '../../protocols/http/exchange.js';
import { isAccepted, segmentsOf } from '../../protocols/http/http.js';
import { queryOf } from '../../protocols/http/idempotency-key.js';
import { jsonReply } from '../reply/reply-fault.js';
import { bytesOf, fieldsIn, idsIn, madeId, openReply, valuesIn } from './documents.js';
import { withIdentity, withoutIdentity } from './sample.js';
import type { Answered, Asked, ServiceFault } from './service-fault.js';

/** A replica or an index that is further behind than this is an outage, and no lag. */
const MOST_LAG_MS = 60_000;

const isSameRead = (one: Asked, other: Asked): boolean =>
  one.reads && one.origin === other.origin && one.path === other.path && one.body.equals(other.body);

const differs = (one: Reply, other: Reply): boolean =>
  one.status !== other.status || !one.body.equals(other.body);

/** The writes that a read may not show yet, the latest first. */
function recentWrites(read: Asked, earlier: readonly Answered[]): Answered[] {
  return earlier
    .filter(({ reads, origin, reply }) => !reads && origin === read.origin && isAccepted(reply.status))
    .filter(({ clockMs }) => read.clockMs - clockMs < MOST_LAG_MS)
    .reverse();
}

/** The reply without the thing that a write made: it is not found, or it is not in the list. */
function without(read: Answered, write: Answered): Reply | undefined {
  const id = madeId(write, write.reply);
  if (id === undefined || read.reply.status >= 300) return undefined;
  if (segmentsOf(read.path).includes(id)) return jsonReply(404, 'Not found');
  const wrapped = { document: openReply(read.reply) };
  const isIt = (each: unknown): boolean =>
    isRecord(each) &&
    leavesOf(each).some(([path, value]) => value === id && /id$/i.test(path.join('.')) && path.length === 1);
  const list = fieldsIn(wrapped).find(
    ({ holder, name }) => Array.isArray(holder[name]) && holder[name].some(isIt),
  );
  if (!list) return undefined;
  const { holder, name } = list;
  const all = holder[name] as unknown[];
  const rest = all.filter((each) => !isIt(each));
  for (const key of Object.keys(holder))
    if (holder[key] === all.length && /count|total|size/i.test(key)) holder[key] = rest.length;
  holder[name] = rest;
  return { ...read.reply, body: bytesOf(wrapped.document) };
}

/** What the read gave before the latest write that changed its answer. `ahead` has what it gave just before a write. */
function staleReply(
  read: Answered,
  earlier: readonly Answered[],
  ahead?: Map<Asked['at'], Reply>,
): Reply | undefined {
  for (const write of recentWrites(read, earlier)) {
    const before =
      ahead?.get(write.at) ??
      earlier.slice(0, earlier.indexOf(write)).findLast((each) => isSameRead(each, read))?.reply;
    const stale = before && before.status < 500 ? before : without(read, write);
    if (stale && differs(stale, read.reply)) return stale;
  }
}

/** Whether the harness could make this read by itself, before a write that bears on it. */
function canReadAhead(read: Answered, earlier: readonly Answered[]): boolean {
  const collection = (call: Asked): string | undefined => segmentsOf(call.path)[0];
  const bearsOn = (write: Answered): boolean =>
    collection(write) === collection(read) ||
    idsIn(read).some((id) => [...valuesIn(write).values()].includes(id));
  return (
    read.method === 'GET' &&
    !Object.keys(queryOf(read.path)).some(suggestsSecret) &&
    !earlier.some((each) => isSameRead(each, read)) &&
    recentWrites(read, earlier).some(bearsOn)
  );
}

export const staleRead: ServiceFault = {
  name: 'stale-read',
  description: 'A read lags behind, and is answered as it would have been before the last write.',
  offers(call, { earlier, trial }) {
    const { at } = call;
    if (!call.reads) {
      // An attempt that looks before it writes reads after that write when it is retried.
      const look = earlier.findLast(
        (each) => each.reads && each.origin === call.origin && sameAttempt(each.at, at),
      );
      return look ? [{ at: look.at, onRetry: true }] : [];
    }
    if (staleReply(call, earlier)) return [{ at }];
    return canReadAhead(call, earlier) ? [{ at, sample: withoutIdentity(call.path, trial) }] : [];
  },
  play({ sample }, { earlier, trial }) {
    const ahead = new Map<Asked['at'], Reply>();
    const path = sample && withIdentity(sample, trial);
    let struck = false;
    return {
      async atPoint(call) {
        struck = true;
        const read = { ...call, reply: await call.forward() };
        const stale = staleReply(read, earlier, call.path === path ? ahead : undefined);
        return stale && { ...stale, wellFormed: true, symptom: 'the read did not show the last write' };
      },
      async elsewhere(call) {
        if (!path || struck || call.reads) return undefined;
        const headers = Object.fromEntries(
          Object.entries(call.headers).filter(([name]) => !/^(content|if)-|idempoten/.test(name)),
        );
        const reply = await call
          .aside({ method: 'GET', path, headers, body: Buffer.alloc(0) })
          .catch(() => undefined);
        // Any other refusal is about the harness's request, and not about the data.
        if (reply && (reply.status < 300 || reply.status === 404)) ahead.set(call.at, reply);
        return undefined;
      },
    };
  },
};
