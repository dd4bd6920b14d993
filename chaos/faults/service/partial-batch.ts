import type { ReplyWords } from '../../core/fault-settings.js';
import { leavesOf } from '../../protocols/http/body-data.js';
import type { Reply, Request } from '../../protocols/http/exchange.js';
import { findKey } from '../../protocols/http/idempotency-key.js';
import { joined, reportFailure, reportIn } from './batch-reply.js';
import { bytesOf, documentOf, fieldsIn, openReply, valuesIn } from './documents.js';
import type { Asked, ServiceFault } from './service-fault.js';

/** Code may look only at the first result, or move its cursor to the last. */
const MODES = ['last', 'first'];

interface List {
  name: string;
  entries: unknown[];
  /** The request's body with other entries. */
  bodyWith(entries: unknown[]): Buffer;
}

function listsIn(request: Request): List[] {
  const wrapped = { document: documentOf(request) };
  return fieldsIn(wrapped).flatMap(({ holder, name }) => {
    const entries = holder[name];
    function bodyWith(others: unknown[]): Buffer {
      holder[name] = others;
      const body = bytesOf(wrapped.document);
      holder[name] = entries;
      return body;
    }
    return Array.isArray(entries) ? { name, entries, bodyWith } : [];
  });
}

/** A batch of one cannot be sent without its entry. Of several lists, it is the one that the reply answers one by one. */
function batchesIn(request: Request): List[] {
  return listsIn(request)
    .filter(({ entries }) => entries.length > 1)
    .sort((a, b) => Number(typeof b.entries[0] === 'object') - Number(typeof a.entries[0] === 'object'));
}

/** The name of the request's list that the reply reports on. */
function batchOf(request: Request, reply: Reply, words: ReplyWords): string | undefined {
  const reported = batchesIn(request).flatMap(({ name, entries }) => {
    const report = reportIn({ document: openReply(reply) }, entries.length, words);
    return report ? { name, report } : [];
  });
  return (reported.find(({ report }) => report.results) ?? reported[0])?.name;
}

const keyOf = (request: Request): string | null => findKey(request.headers, request.path);

/** A caller may send an entry again with other fields around it. */
function holds(values: string[], entry: unknown): boolean {
  return leavesOf(entry).every(([, value]) => values.includes(value));
}

/** A service that failed a part of a request has not settled its key. */
function underNewKey({ path, headers }: Request, key: string): Pick<Request, 'path' | 'headers'> {
  const renew = (value: string): string =>
    value.replace(key, `${key.slice(0, -1)}${key.endsWith('0') ? 1 : 0}`);
  const own = Object.entries(headers).map(
    ([name, value]) => [name, value === key ? renew(key) : value] as const,
  );
  return { path: path.replace(/\?.*/, renew), headers: Object.fromEntries(own) };
}

export const partialBatch: ServiceFault = {
  name: 'partial-batch',
  description: 'A batch is answered with a success, and one of its entries is listed as failed.',
  decisive: true,
  offers(call, { words }) {
    const sample = call.reads ? undefined : batchOf(call, call.reply, words);
    return sample === undefined ? [] : MODES.map((mode) => ({ at: call.at, mode, sample }));
  },
  play({ mode, sample }, { words }) {
    let lacking: { write: Asked; batch: List; index: number; reply: Reply } | undefined;
    return {
      async atPoint(call) {
        const batch = batchesIn(call).find(({ name }) => name === sample);
        if (!batch) return undefined;
        const index = mode === 'first' ? 0 : batch.entries.length - 1;
        const kept = batch.entries.toSpliced(index, 1);
        const reply = await call.forward({ body: batch.bodyWith(kept) });
        const wrapped = { document: openReply(reply) };
        const report = reportIn(wrapped, kept.length, words);
        // The service takes all or nothing, as when a total has to add up.
        if (reply.status >= 400) await call.forward({});
        if (!report) return undefined;
        reportFailure(
          report,
          { entry: batch.entries[index], index, other: kept[0], list: batch.name },
          words,
        );
        lacking = { write: call, batch, index, reply };
        const symptom = `entry ${index + 1} of ${batch.entries.length} was withheld, and reported as failed`;
        return { ...reply, body: bytesOf(wrapped.document), wellFormed: true, batch: 'part', symptom };
      },
      async elsewhere(call) {
        if (call.reads || call.origin !== lacking?.write.origin) return undefined;
        const { write, batch, index, reply: earlier } = lacking;
        const entry = batch.entries[index];
        const values = [...valuesIn(call).values()];
        // Another activity may merely name the entry, as a compensation does.
        const isAlike = call.at.call === write.at.call || call.at.activity === write.at.activity;
        if (!isAlike || !holds(values, entry)) return undefined;
        const key = keyOf(call);
        const isRepeat = key !== null && key === keyOf(write);
        const isWhole = batch.entries.every((each) => holds(values, each));
        // A service answers that from its record of the key, or refuses it.
        if (isRepeat && !isWhole) return undefined;
        const reply = await call.forward(
          isRepeat ? { ...underNewKey(call, key), body: batch.bodyWith([entry]) } : {},
        );
        if (reply.status >= 300) return undefined;
        lacking = undefined;
        const parts = [documentOf(earlier), documentOf(reply)];
        const body = isRepeat
          ? bytesOf(index === 0 ? joined(parts[1], parts[0]) : joined(parts[0], parts[1]))
          : reply.body;
        const symptom = 'the entry was sent again';
        return { ...reply, body, wellFormed: true, batch: isWhole && !isRepeat ? 'whole' : 'rest', symptom };
      },
    };
  },
};
