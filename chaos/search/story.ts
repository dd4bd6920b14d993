import { groupBy } from '../core/group-by.js';
import { INJECTED } from '../core/attempt.js';
import { entriesOf, type Entry, type EntryOf, type Journal } from '../core/journal.js';
import { attemptId, describePoint, pointId, sameAttempt, WAITING, type Point } from '../core/plan.js';
import { inWords, plural } from '../core/printable.js';
import { undoneBy } from '../core/steps.js';
import { FAULT_KINDS } from '../faults/kinds.js';
import { narrate } from '../faults/narrate.js';
import { quoted, struck } from '../invariants/explain/explanation.js';
import { accountOf } from '../operations/account.js';
import { lastAttempt, swallowedCall, type Operation } from '../operations/operation.js';
import { isReordered } from '../operations/other-way.js';
import { writesAstray } from '../operations/undoing.js';
import { runEnd } from './event-order.js';

/** An activity that simply succeeded. Those are told together. */
interface Success {
  succeeded: string;
  again: boolean;
}

type Moment = string | Success;

const MOST_NAMED = 6;
const MOST_STEPS = 14;

const ENDINGS: Record<string, string> = {
  completed: 'The saga reported that it had completed.',
  compensated: 'The saga reported that it had rolled back.',
  failed: 'The workflow failed.',
  'needs-attention': 'The saga stopped to wait for an operator.',
};

const schedulingOf = (at: Point): string => attemptId({ ...at, attempt: 1 });

/** Why it would mislead to say of an operation that returned that it succeeded. */
function hollow(journal: Journal, operation: Operation): string | undefined {
  if (swallowedCall(operation)) return 'returned normally all the same';
  const { call, status } =
    writesAstray(operation).flatMap(({ at, exchange }) =>
      exchange?.write?.status ? { ...at, ...exchange.write } : [],
    )[0] ?? {};
  if (status) return `returned, although the service answered ${call} with ${status}`;
  const { steps } = accountOf(journal);
  const wasDue = undoneBy(journal.steps, operation.activity).some((name) => {
    const { basis, standing } = steps.get(name)!;
    return basis !== 'ledger' && standing.length > 0;
  });
  return wasDue && operation.effects.length === 0 ? 'returned without changing anything' : undefined;
}

function activityEnd(journal: Journal, operation: Operation): Moment | undefined {
  const { at, result, error } = lastAttempt(operation).ended!;
  const undone = undoneBy(journal.steps, at.activity);
  const name = at.activity + (undone.length === 1 ? ` (the undo of ${undone[0]})` : '');
  const but = result === 'ok' && hollow(journal, operation);
  if (but) return `${at.attempt > 1 ? `Temporal retried ${name}, which` : name} ${but}.`;
  if (result === 'ok')
    return at.attempt === 1
      ? { succeeded: name, again: at.occurrence > 1 }
      : `Temporal retried ${name}, and attempt ${at.attempt} succeeded.`;
  const failed = at.attempt > 1 ? `${name} failed after ${plural(at.attempt, 'attempt')}` : `${name} failed`;
  // The fault's own sentence has said it.
  if (result === 'refused' && error?.startsWith(INJECTED)) return undefined;
  if (result === 'lost') return error ? `${name} timed out.` : `${name} was lost with its worker.`;
  return error && !error.startsWith(INJECTED) ? `${failed}, with ${quoted(error)}.` : `${failed}.`;
}

/** What became of an event whose sending went wrong at least once. */
function eventEnd(answers: EntryOf<'event-answered'>[]): Moment | undefined {
  const { at, result } = answers.at(-1)!;
  if (answers.every((each) => each.result === 'accepted')) return undefined;
  const sent = at.event === 'publish' ? 'published' : 'delivered';
  if (result === 'accepted') return `The event ${at.activity} was ${sent} again, and acknowledged.`;
  return `The event ${at.activity} was ${result === 'rejected' ? 'rejected' : 'not acknowledged'}, and was not ${sent} again.`;
}

/** A fault on the workflow says that the attempt had done its work. Told again after it, that reads as a second run. */
function toldByItsFault(journal: Journal, { at, result }: EntryOf<'attempt-ended'>): boolean {
  return (
    result === 'ok' &&
    struck(journal).some(
      (fault) =>
        FAULT_KINDS.some(({ name, target }) => name === fault.kind && target === 'workflow') &&
        fault.side === 'after' &&
        fault.mode !== WAITING &&
        !fault.at.call &&
        sameAttempt(fault.at, at),
    )
  );
}

function moments(journal: Journal): Moment[] {
  const { entries, plan } = journal;
  const hits = groupBy(entriesOf(journal, 'fault-struck'), ({ fault }) => `${fault}`);
  const ends = new Map<Entry | undefined, Operation>(
    accountOf(journal).operations.map((each) => [lastAttempt(each).ended, each]),
  );
  const answers = groupBy(entriesOf(journal, 'event-answered'), ({ at }) => schedulingOf(at));
  const protocols = new Map(entriesOf(journal, 'call').map(({ at, protocol }) => [pointId(at), protocol]));
  const timed =
    isReordered(journal) ||
    plan.faults.some(({ kind }) => ['message-duplicate', 'message-swap'].includes(kind));

  function momentOf(entry: Entry): Moment | undefined {
    switch (entry.type) {
      case 'fault-struck': {
        const own = hits.get(`${entry.fault}`)!;
        const fault = { ...plan.faults[entry.fault]!, at: entry.at };
        return own[0] === entry ? narrate(fault, own.length, protocols.get(pointId(entry.at))) : undefined;
      }
      case 'fault-fired':
        return plan.faults[entry.fault]!.kind === 'late-effect'
          ? 'We let the request that we had held back reach the service.'
          : undefined;
      case 'attempt-ended':
        return ends.has(entry) && !toldByItsFault(journal, entry)
          ? activityEnd(journal, ends.get(entry)!)
          : undefined;
      case 'event-answered': {
        const own = answers.get(schedulingOf(entry.at))!;
        const toldByItsDelivery =
          entry.at.event === 'publish' &&
          answers
            .get(schedulingOf({ ...entry.at, event: 'deliver' }))
            ?.some(({ result }) => result !== 'accepted');
        return own.at(-1) === entry && !toldByItsDelivery ? eventEnd(own) : undefined;
      }
      case 'message-answered': {
        const fate = { accepted: 'arrived', refused: 'was refused', closed: 'found the workflow closed' };
        const what = `The ${entry.at.attempt > 1 ? 'copy of the ' : ''}${describePoint(entry.at)}`;
        return timed ? `${what} ${fate[entry.result]}.` : undefined;
      }
      case 'timer-fired':
        return timed ? 'A timer fired.' : undefined;
      case 'run-closed':
        return timed || entry.how === 'retried' || entry.handlers.length + entry.children.length > 0
          ? `The workflow ${runEnd(entry)}.`
          : undefined;
      case 'event-stuck':
        return `The event ${entry.event} was delivered ${entry.deliveries} times with no end in sight, so we stopped corrupting it.`;
      case 'redriven':
        return `We redrove the dead letters: ${inWords(entry.events)}.`;
    }
  }
  return entries.flatMap((entry) => momentOf(entry) ?? []);
}

/** In their order while they are few, and counted when they are many or come in a row. */
function successes(run: Success[]): string {
  const names =
    run.length > MOST_NAMED || run.some(({ succeeded }, index) => succeeded === run[index + 1]?.succeeded)
      ? [...groupBy(run, ({ succeeded }) => succeeded)].map(([name, { length }]) =>
          length > 1 ? `${name} (${length} times)` : name,
        )
      : run.map(({ succeeded, again }) => (again ? `${succeeded} (again)` : succeeded));
  return `${inWords(names)} succeeded.`;
}

/** Joins each run of plain successes into one sentence. */
function sentences(all: Moment[]): string[] {
  const parts: (string | Success[])[] = [];
  for (const moment of all) {
    const last = parts.at(-1);
    if (typeof moment === 'string') {
      if (moment !== last) parts.push(moment);
    } else if (Array.isArray(last)) last.push(moment);
    else parts.push([moment]);
  }
  return parts.map((part) => (typeof part === 'string' ? part : successes(part)));
}

function secondStory(second: Journal): string[] {
  const faults = struck(second).map((fault) => `In the second saga: ${narrate(fault, 1)}`);
  return [...faults, `The second saga ended as "${accountOf(second).outcome}".`];
}

/** What the saga did and what was done to it, in order, and then `result`. */
export function storyOf(journal: Journal, result: string): string[] {
  const [{ plan }, { outcome }] = [journal, accountOf(journal)];
  const told = [
    ...(plan.faults.length === 0 ? ['We injected no fault.'] : []),
    ...sentences(moments(journal)),
  ];
  const half = MOST_STEPS / 2;
  if (told.length > MOST_STEPS + 1)
    told.splice(
      half,
      told.length - MOST_STEPS,
      `(${told.length - MOST_STEPS} more steps are on the timeline in report.html.)`,
    );
  const ended = journal.open ? 'The workflow came to rest.' : ENDINGS[outcome];
  const ending = outcome === 'unfinished' ? [] : [ended ?? `The workflow ended as "${outcome}".`];
  return [...told, ...ending, ...(journal.second ? secondStory(journal.second) : []), result];
}
