// Answers from a HAR recording: with the reply that the likeliest recorded request got after the same writes.
import { groupBy } from '../core/group-by.js';
import { unique } from '../core/unique.js';
import { isAccepted } from '../protocols/http/http.js';
import { bearsOn, isIdLike, read, shapeOf, valuesOf, type Asked, type Written } from './asked.js';
import { freshId } from './fresh-id.js';
import type { Recorded } from './har.js';
import { Renaming } from './rename.js';
import { decode, holds, idsMadeBy, listIn } from './reply-data.js';
import type { Draft, Found, Past, Source } from './source.js';

interface Entry extends Written {
  page?: string;
  draft: Draft;
  values: Map<string, string>;
  /** The accepted writes of its saga that came before it. */
  log: Entry[];
  state: string;
}

/** The search brings its own failures. One that happened to be recorded is not how the service answers. */
const isPassing = ({ reply: { status } }: Recorded): boolean =>
  status < 200 || status === 304 || status === 429 || status >= 500;

/** What tells apart the calls of a protocol that sends them all to one path. */
function operationOf({ headers, fields, query, writes }: Asked): string {
  const graphql = typeof fields.query === 'string' && fields.query.includes('{') && fields.query;
  const parts = [writes, headers['x-amz-target'], headers.soapaction, fields.Action ?? query.Action];
  const rpc = 'jsonrpc' in fields && [fields.method, (fields.params as { name?: unknown } | undefined)?.name];
  return JSON.stringify([...parts, rpc, graphql && graphql.replace(/"[^"]*"|\d+|\s/g, '')]);
}

/** The writes that a request's reply may hang on. An earlier copy of a write does not count, since each is applied. */
function stateOf(asked: Asked, log: Written[]): string {
  const names = log.flatMap((write) => (bearsOn(write, asked) ? nameOf(write.asked) : []));
  return names
    .filter((name) => name !== nameOf(asked))
    .sort()
    .join();
}

const nameOf = (asked: Asked): string => `${shapeOf(asked)} ${operationOf(asked)}`;

function entriesOf(recorded: Recorded[]): Entry[] {
  const pages = [...groupBy(recorded, ({ page }) => page ?? '').values()];
  const texts = pages.map((page) => page.map(({ reply }) => reply.body.toString()).join());
  return pages.flatMap((page, index) => {
    const log: Entry[] = [];
    return page.map(({ page: name, request, reply }) => {
      const asked = read(request);
      const isWritten = asked.writes && isAccepted(reply.status);
      // An id that another saga was also told, such as the account's, is a constant.
      const isOwn = ([path, id]: [string, string]): boolean =>
        path === 'id' ||
        (!texts.some((text, other) => other !== index && text.includes(id)) &&
          !log.some(({ made }) => [...made.values()].includes(id)));
      const entry = {
        ...{ page: name, asked, draft: decode(reply), values: valuesOf(asked) },
        ...{ log: [...log], state: stateOf(asked, log) },
        made: new Map(isWritten ? [...idsMadeBy(asked, reply)].filter(isOwn) : []),
      };
      if (isWritten) log.push(entry);
      return entry;
    });
  });
}

function samePath(recorded: Asked, asked: Asked, named: Set<string>): boolean {
  const fits = (old: string, index: number): boolean => {
    const live = asked.segments[index]!;
    return old === live || old.includes('***') || (isIdLike(live) && (isIdLike(old) || named.has(old)));
  };
  return recorded.segments.length === asked.segments.length && recorded.segments.every(fits);
}

/** In how many values two requests differ, other than in their ids. */
function distance(recorded: Map<string, string>, live: Map<string, string>): number {
  return unique([...recorded.keys(), ...live.keys()]).filter((path) => {
    const [old, value] = [recorded.get(path), live.get(path)];
    if (old === undefined || value === undefined) return true;
    const isAmount = !path.startsWith('segments.') && /^\d{1,7}$/.test(old);
    return old !== value && (isAmount || !(isIdLike(old) || isIdLike(value)));
  }).length;
}

/** Pairs each write of the recorded saga with the trial's write of the same name and turn. */
function renamingFor(entry: Entry, asked: Asked, log: Written[]): Renaming {
  const renaming = new Renaming();
  const live = groupBy(log, (write) => nameOf(write.asked));
  for (const [name, writes] of groupBy(entry.log, (write) => nameOf(write.asked)))
    for (const [turn, write] of writes.entries()) {
      const twin = live.get(name)?.[turn];
      if (twin) renaming.pair(write.values, valuesOf(twin.asked));
      if (twin) renaming.pair(write.made, twin.made, true);
    }
  renaming.pair(entry.values, valuesOf(asked));
  renaming.pair(entry.made, new Map([...entry.made].map(([path, id]) => [path, freshId(id)])), true);
  return renaming;
}

export function recordingSource(recorded: Recorded[]): Source {
  const entries = entriesOf(recorded.filter((each) => !isPassing(each)));
  const named = new Set(
    entries.flatMap(({ made, values }) => [
      ...made.values(),
      ...[...values].flatMap(([path, value]) => (path.startsWith('segments.') ? [] : value)),
    ]),
  );

  function find(asked: Asked, { log, times }: Past): Found | undefined {
    const [values, state, operation] = [valuesOf(asked), stateOf(asked, log), operationOf(asked)];
    const atPath = entries.filter((entry) => samePath(entry.asked, asked, named));
    const ranked = atPath
      .filter((entry) => entry.asked.method === asked.method && operationOf(entry.asked) === operation)
      // A write that was refused after other writes says nothing of this one.
      .filter((entry) => entry.state === state || !asked.writes || isAccepted(entry.draft.status))
      .map((entry) => {
        const otherState = entry.state === state ? 0 : isAccepted(entry.draft.status) ? 1 : 2;
        return { entry, rank: 3 * distance(entry.values, values) + otherState };
      })
      .sort((a, b) => a.rank - b.rank);
    if (!ranked[0]) return undefined;
    const [{ rank, entry: first }] = ranked;
    // A poll gets the recorded replies in turn, and then stays at the last.
    const turns = ranked.filter((each) => each.rank === rank && each.entry.page === first.page);
    const { entry } = turns[Math.min(times, turns.length - 1)]!;

    const fit = rank === 0 || asked.writes ? 'recorded' : 'outdated';
    const isCollection = atPath.some(({ asked: { method }, made }) => method === 'POST' && made.size > 0);
    const body = new Renaming().body(entry.draft.body);
    const list = fit === 'outdated' && isCollection ? listIn(body) : undefined;
    const theirs = new Set(entry.log.flatMap(({ made }) => made.get('id') ?? []));
    list?.splice(0, Infinity, ...list.filter((item) => !holds(item, theirs)));

    const renaming = renamingFor(entry, asked, log);
    const headers = Object.entries(entry.draft.headers).map(
      ([name, value]) => [name, renaming.url(String(value))] as const,
    );
    return {
      ...{ status: entry.draft.status, headers: Object.fromEntries(headers), body: renaming.body(body) },
      ...{ fit, isCollection },
    };
  }

  return { hosts: unique(recorded.map(({ origin }) => origin.hostname)), find };
}
