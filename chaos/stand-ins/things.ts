// What a trial's writes have left in a service that keeps to the conventions of REST, and how its reads show that.
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../core/garbage.js';
import { leavesOf } from '../protocols/http/body-data.js';
import { isIdLike, mentions, namesTrial, type Asked, type Written } from './asked.js';
import { listIn, thingIn } from './reply-data.js';
import type { Draft, Found } from './source.js';

interface Thing {
  /** Absent once it has been deleted. */
  fields?: Record<string, unknown>;
  /** For a file. */
  bytes?: Draft;
  writes: Written[];
}

export interface Shown extends Draft {
  /** It takes in all that the trial did to what it shows. */
  whole: boolean;
}

const PAGING = /^(\d{1,3}|true|false)$/;

/** Gives nothing if the query has a part whose meaning the thing's fields do not show. */
function fits(fields: object, { query }: Asked): boolean | undefined {
  const leaves = leavesOf(fields);
  const answers = leavesOf(query).map(([[name], wanted]) => {
    const named = leaves.filter(([path]) => path.at(-1) === name);
    if (named.length > 0) return named.some(([, value]) => value === wanted);
    return leaves.some(([, value]) => value === wanted) || PAGING.test(wanted) || undefined;
  });
  return answers.includes(false) ? false : answers.includes(undefined) ? undefined : true;
}

export class Things {
  private readonly byPath = new Map<string, Thing>();

  constructor(private readonly log: Written[]) {}

  at({ segments }: Asked): Record<string, unknown> | undefined {
    return this.byPath.get(segments.join('/'))?.fields;
  }

  /** A POST makes a thing under its path, unless that path is itself a thing's. */
  apply(write: Written, reply: Draft): void {
    const { method, segments, fields, headers, body, data } = write.asked;
    const makes = method === 'POST' && !this.at(write.asked) && !isIdLike(segments.at(-1) ?? '');
    const id = write.made.get('id') ?? thingIn(reply.body)?.id;
    if (makes && typeof id !== 'string' && typeof id !== 'number') return;
    const path = [...segments, ...(makes ? [String(id)] : [])].join('/');
    const old = this.byPath.get(path);
    const isFile = method === 'PUT' && body.length > 0 && !isRecord(data);
    const type = headers['content-type'] ?? 'application/octet-stream';
    const kept = method === 'PUT' ? {} : old?.fields;
    this.byPath.set(path, {
      fields: method === 'DELETE' ? undefined : { ...kept, ...fields, ...thingIn(reply.body) },
      bytes: isFile ? { status: 200, headers: { 'content-type': type }, body } : undefined,
      writes: [...(old?.writes ?? []), write],
    });
  }

  /** The reply to a read of a thing or a collection, in the form of `draft`. Gives nothing for any other read. */
  show(asked: Asked, draft: Draft, found?: Found): Shown | undefined {
    if (!/^(GET|HEAD)$/.test(asked.method)) return undefined;
    const path = asked.segments.join('/');
    const thing = this.byPath.get(path);
    if (!thing) return this.list(asked, draft, found);
    const whole = this.isWhole(path, thing);
    if (!thing.fields) return { status: 404, headers: {}, body: { error: { message: 'Not found' } }, whole };
    if (thing.bytes) return { ...thing.bytes, whole };
    const { headers, body = {} } = draft.status < 300 && thingIn(draft.body) ? draft : { headers: {} };
    const shown = thingIn(body)!;
    // A recording in which the thing has moved on by itself, as from "pending", does not say when it would here.
    const hasMoved =
      found?.fit === 'outdated' &&
      Object.entries(thing.fields).some(
        ([name, value]) => name in shown && !isDeepStrictEqual(shown[name], value),
      );
    Object.assign(shown, thing.fields);
    return { status: 200, headers, body, whole: whole && !hasMoved };
  }

  private list(asked: Asked, draft: Draft, found?: Found): Shown | undefined {
    const parent = asked.segments.join('/');
    const members = [...this.byPath].filter(([path]) => path.split('/').slice(0, -1).join('/') === parent);
    const body = found || listIn(draft.body) ? draft.body : [];
    const list = listIn(body);
    if (!list || draft.status >= 300 || (members.length === 0 && !found?.isCollection)) return undefined;
    const answers = members.map(([, { fields }]) => fields !== undefined && fits(fields, asked));
    list.push(...members.flatMap(([, { fields }], index) => (answers[index] === false ? [] : fields)));
    const knowsTheRest = found?.fit !== 'sampled' || members.length > 0 || namesTrial(asked);
    const isSure = !answers.includes(undefined) && members.every((member) => this.isWhole(...member));
    return { ...draft, body, whole: knowsTheRest && isSure };
  }

  /** A write that names a thing from elsewhere, as a refund does its charge, changes it in a way that nothing shows. */
  private isWhole(path: string, { writes }: Thing): boolean {
    const id = path.split('/').at(-1)!;
    const later = this.log.slice(this.log.indexOf(writes[0]!));
    return later.every((write) => writes.includes(write) || !mentions(write.asked, id));
  }
}
