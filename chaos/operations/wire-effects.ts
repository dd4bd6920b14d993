// What an activity's requests did, going by what their services answered.
import type { UsualThings } from '../core/baseline.js';
import type { WriteIdentity } from '../core/exchange-record.js';
import { groupBy } from '../core/group-by.js';
import { countBefore, serviceOf, type Call, type Effect, type Operation } from './operation.js';

const IDEMPOTENT_METHOD = /^(PUT|DELETE) /;

export interface WireContext {
  usual?: UsualThings;
  /** When the activity's compensations began, in order. */
  undoneAt: number[];
  /** The suite says that the activity changes something. */
  listed: boolean;
  /** The entry that a fault kept from a batch was sent again. */
  batchCompleted?: boolean;
}

interface Write extends WriteIdentity {
  call: Call;
  operation: Operation;
  effect: Effect;
}

export function mayWrite({ sent, exchange, ended }: Call): boolean {
  return exchange ? Boolean(exchange.write ?? exchange.applied) : Boolean(sent.writes || ended?.applied);
}

/** Whether the service took the write. Where the harness did not hear its answer, only the caller's side is known. */
export function wasTaken(call: Call, isFirst = true): boolean | 'maybe' {
  const { sent, exchange, ended, faults } = call;
  if (!mayWrite(call)) return false;
  // gRPC is read at the caller's end, where a fault hides the answer.
  const isHidden = !sent.watched && exchange?.write?.unsure && faults.length > 0;
  if (exchange && !isHidden) return exchange.applied || (exchange.write?.unsure ? 'maybe' : false);
  if (sent.watched) return false;
  if (ended && ended.error === undefined && !isHidden) return ended.applied === true;
  if (faults.length === 0) return 'maybe';
  // A reply can be lost only once the service has dealt with the request. It may have refused a repeat.
  return faults.some(({ unknownOutcome }) => unknownOutcome) && (isFirst || 'maybe');
}

/** A value that another trial was also told is no id of what this trial made. */
function identityOf({ sent, exchange }: Call, seenBefore: Set<string>): WriteIdentity {
  const { id, values = {}, key = sent.idempotency?.hash, ...rest } = exchange?.write ?? {};
  const fresh = Object.entries(values).filter(([, value]) => !seenBefore.has(value));
  return {
    ...rest,
    key,
    id: id && !seenBefore.has(id) ? id : undefined,
    values: Object.fromEntries(fresh),
  };
}

/** What two replies say. A value that is not known to be the id may be the request's own number, or a constant. */
function byReplies(
  earlier: Write,
  later: Write,
  constantsKnown: boolean,
): 'same' | 'other' | 'may differ' | 'mixed' | undefined {
  if (earlier.id && later.id) return earlier.id === later.id ? 'same' : 'other';
  const shared = Object.entries(later.values!).filter(([path]) => earlier.values![path]);
  if (shared.length === 0) return undefined;
  const equal = shared.filter(([path, value]) => earlier.values![path] === value).length;
  return equal === 0 ? 'may differ' : equal === shared.length && constantsKnown ? 'same' : 'mixed';
}

/** The harness itself played the service, so its log says what each write did. A mock may know a repeat in its own way. */
const isPlayed = ({ exchange }: Call): boolean => exchange?.standIn !== undefined && !exchange.standIn.mocked;

/** Whether the later write had no effect beyond the earlier one's. */
function isRepeat(earlier: Write, later: Write, { usual, undoneAt }: WireContext): boolean | 'maybe' {
  const { call, operation } = later;
  const undoneBetween = countBefore(undoneAt, earlier.call.answered) < countBefore(undoneAt, call.answered);
  const sameRequest = operation === earlier.operation || operation.args === earlier.operation.args;
  const sameKey = later.key !== undefined && later.key === earlier.key;
  const [entry, earlierEntry] = [later, earlier].map((each) => each.call.exchange?.standIn?.entry);
  const isLogged = entry !== undefined && serviceOf(call) === serviceOf(earlier.call);
  if (isLogged && entry === earlierEntry) return true;
  const setsAgain = !undoneBetween && (later.resource ? later.resource === earlier.resource : sameRequest);
  if (isLogged && isPlayed(call)) return IDEMPOTENT_METHOD.test(call.at.call!) && setsAgain;
  const replies = sameRequest || sameKey ? byReplies(earlier, later, usual !== undefined) : undefined;
  if (replies === 'same' || replies === 'other') return replies === 'same';
  if (sameKey) {
    // Some services forget a key once its effect has been undone.
    const isRedone = undoneBetween && undoneAt[0]! < operation.place;
    // A second provider knows nothing of the first one's keys, but a replica does.
    const isElsewhere = serviceOf(call) !== serviceOf(earlier.call);
    return replies === 'may differ' || isRedone || isElsewhere ? 'maybe' : true;
  }
  if (IDEMPOTENT_METHOD.test(call.at.call!)) return setsAgain;
  return replies === 'mixed' && 'maybe';
}

/** HTTP says which requests write. A statement or a gRPC call may be a mere read, or set what is already set. */
function repeatsAreWrites(call: Call, names: number, { listed }: WireContext): boolean {
  const { protocol } = call.sent;
  if (protocol !== 'http2') return protocol === 'http';
  return call.at.call!.includes(' ') || (listed && names === 1);
}

/** `calls` are one activity's. Returns the effects of each. */
export function wireEffects(calls: [Call, Operation][], context: WireContext): Map<Call, Effect> {
  const names = new Set(calls.flatMap(([call]) => (mayWrite(call) ? call.at.call : []))).size;
  const writes: Write[] = [];
  const inOrder = calls.toSorted(([a], [b]) => a.answered - b.answered);

  for (const [thing, made] of groupBy(inOrder, ([{ at }]) => at.call!)) {
    const seenBefore = new Set(context.usual?.[thing]?.ids);
    const distinct: Write[] = [];
    const alike = new Map<string, Write[]>();
    for (const [call, operation] of made) {
      const retried = alike.get(`args ${operation.args}`)?.some((each) => each.operation === operation);
      const taken = wasTaken(call, !retried);
      // The entry that a batch lacked is a part of that batch's effect.
      if (!taken || call.exchange?.batch === 'rest') continue;
      const identity = identityOf(call, seenBefore);
      const { content, id, values = {}, mentions } = { ...identity, ...call.exchange?.write };
      const effect: Effect = {
        ...{
          thing,
          basis: isPlayed(call) ? 'stand-in' : 'wire',
          at: call.at,
          place: call.answered,
          service: serviceOf(call),
          content,
          mentions,
        },
        id,
        ids: [id ?? [], Object.values(values)].flat(),
      };
      if (call.exchange?.batch === 'part' && !context.batchCompleted) effect.partial = true;
      const write = { ...identity, call, operation, effect };
      // Only a write that shares one of these can be one that this repeats.
      const marks = [
        `args ${operation.args}`,
        write.key && `key ${write.key}`,
        IDEMPOTENT_METHOD.test(thing) && `path ${write.resource}`,
      ].filter((mark) => typeof mark === 'string');
      const earlier = [...new Set(marks.flatMap((mark) => alike.get(mark) ?? []))];
      const answers = earlier.map((each) => isRepeat(each, write, context));
      const repeated = earlier[answers.indexOf(true)];
      if (repeated) {
        if (taken === true && repeated.effect.doubt === 'unseen') repeated.effect.doubt = undefined;
        continue;
      }
      const isNew = repeatsAreWrites(call, names, context) || earlier.every((each) => each.id && write.id);
      if (earlier.length > 0 && (taken === 'maybe' || answers.includes('maybe') || !isNew))
        effect.doubt = 'repeat';
      else if (taken === 'maybe') effect.doubt = 'unseen';
      distinct.push(write);
      for (const mark of marks) if (!alike.get(mark)?.push(write)) alike.set(mark, [write]);
    }
    writes.push(...distinct);
  }
  return new Map(lessCleanedUp(writes).map(({ call, effect }) => [call, effect]));
}

/** An activity that deletes what it has just made has left nothing. */
function lessCleanedUp(writes: Write[]): Write[] {
  const gone = new Set<Write>();
  const byOperation = groupBy(writes, ({ operation }) => `${operation.place}`);
  for (const removal of writes.filter(
    ({ call, effect }) => call.at.call!.startsWith('DELETE ') && !effect.doubt,
  )) {
    const made = byOperation
      .get(`${removal.operation.place}`)!
      .findLast(
        (write) =>
          !gone.has(write) &&
          write.effect.thing !== removal.effect.thing &&
          write.call.answered < removal.call.answered &&
          removal.segment !== undefined &&
          (write.resource === removal.resource || write.effect.ids!.includes(removal.segment)),
      );
    if (made) gone.add(made).add(removal);
  }
  return writes.filter((write) => !gone.has(write));
}
