import { randomUUID } from 'node:crypto';
import { isRecord } from '../core/garbage.js';
import type { Replies, StandInRecord } from '../core/stand-in.js';
import type { Reply } from '../protocols/http/exchange.js';
import { isAccepted } from '../protocols/http/http.js';
import { bearsOn, isIdLike, shapeOf, type Asked, type Written } from './asked.js';
import { encode, idsMadeBy, thingIn } from './reply-data.js';
import type { Draft, Past, Source } from './source.js';
import { Things } from './things.js';

export interface Answer extends Omit<StandInRecord, 'name'> {
  reply: Reply;
}

/** Says back what it was sent, with the thing's id. */
function plainSuccess({ segments, fields }: Asked, { thing }: Past): Draft {
  const last = segments.at(-1) ?? '';
  return {
    status: 200,
    headers: {},
    body: { id: isIdLike(last) ? last : randomUUID(), ...thing, ...fields },
  };
}

/** The longest name that fits is the most exact. */
function givenFor(replies: Replies, { method, path }: Asked): Replies[string] | undefined {
  const patternOf = (name: string): string =>
    name.replace(/(?<=\/)(:[^/]+)|\W/g, (part, open) => (open ? '[^/]+' : part === '*' ? '.*' : `\\${part}`));
  const [name] = Object.keys(replies)
    .filter((each) => new RegExp(`^${patternOf(each)}$`).test(`${method} ${path.split('?')[0]}`))
    .sort((a, b) => b.length - a.length);
  return name === undefined ? undefined : structuredClone(replies[name]);
}

function laidOver(under: unknown, over: unknown): unknown {
  if (!isRecord(over) || Buffer.isBuffer(over)) return over;
  if (!thingIn(under)) return Object.keys(over).length > 0 || under === undefined ? over : under;
  const fields = Object.entries(over).map(([name, value]) => [
    name,
    laidOver(Reflect.get(under!, name), value),
  ]);
  return { ...under!, ...Object.fromEntries(fields) };
}

function withGiven(draft: Draft, given?: Replies[string]): Draft {
  if (given === undefined) return draft;
  if (typeof given === 'number') return { status: given, headers: {}, body: given < 300 ? draft.body : {} };
  if (typeof given !== 'string') return { ...draft, body: laidOver(draft.body, given) };
  return { status: 200, headers: { 'content-type': 'text/plain' }, body: Buffer.from(given) };
}

/** Plays one service for one trial, from a source and from what the suite says of its replies. */
export class Player {
  private readonly log: Written[] = [];
  private readonly things = new Things(this.log);
  private readonly times = new Map<string, number>();

  constructor(
    private readonly source: Source | undefined,
    private readonly replies: Replies,
  ) {}

  answer(asked: Asked): Answer {
    const { log, things } = this;
    const bearing = log.filter((write) => bearsOn(write, asked));
    const turn = `${asked.method} ${asked.segments.join('/')} ${asked.writes ? '' : bearing.length}`;
    const past = { log, times: this.times.get(turn) ?? 0, thing: things.at(asked) };
    this.times.set(turn, past.times + 1);

    const found = this.source?.find(asked, past);
    const given = givenFor(this.replies, asked);
    let draft = withGiven(found ?? plainSuccess(asked, past), given);
    const shown = found?.fit === 'recorded' ? undefined : things.show(asked, draft, found);
    // The suite's fields say what a thing has become, but its list or status only what there was before the trial.
    if (shown) draft = past.thing && isRecord(given) ? withGiven(shown, given) : shown;
    const reply = encode(draft);
    if (asked.writes && isAccepted(reply.status)) {
      const write = { asked, made: idsMadeBy(asked, reply) };
      log.push(write);
      things.apply(write, draft);
    }

    if (given !== undefined || found?.fit === 'recorded') return { reply };
    if (found && (asked.writes || shown?.whole))
      return { reply, sampled: found.fit === 'sampled' || undefined };
    const others = bearing.filter((write) => !asked.writes || shapeOf(write.asked) !== shapeOf(asked));
    return { reply, madeUp: true, stale: others.length > 0 || found?.fit === 'outdated' || undefined };
  }
}
