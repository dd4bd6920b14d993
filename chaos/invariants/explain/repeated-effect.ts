// Why a step or a compensation had its effect twice, going by the keys and the writes of its runs.
import { groupBy } from '../../core/group-by.js';
import type { EntryOf, Journal } from '../../core/journal.js';
import { MAIL_CALL } from '../../core/mail.js';
import type { KeyRecord } from '../../core/observation.js';
import { attemptId, type Point } from '../../core/plan.js';
import { allUndos } from '../../core/steps.js';
import { accountOf } from '../../operations/account.js';
import { attemptsOf, callsOf } from '../../operations/operation.js';
import { mayWrite } from '../../operations/wire-effects.js';
import { faultOf, operationsOf, startsOf, struck, type Advice } from './explanation.js';

type Request = EntryOf<'call'> & { key?: string; form: Omit<KeyRecord, 'hash'> };

const STABLE = "an id in the workflow's input";

/** How often one attempt makes the call when there is no fault. */
const usualCalls = ({ baseline }: Journal, { activity, call }: Point): number =>
  baseline?.calls?.[`${activity} ${call}`] ?? 1;

/** The activity's HTTP writes that it made more than once, by their name. */
function repeatedRequests(journal: Journal, activity: string): Request[][] {
  const writes = callsOf(operationsOf(journal, activity)).flatMap((call) => {
    const { sent, exchange } = call;
    const isWrite = sent.protocol.startsWith('http') && (exchange ? mayWrite(call) : sent.writes);
    return isWrite
      ? {
          ...sent,
          key: exchange?.write?.key ?? sent.idempotency?.hash,
          form: { ...sent.idempotency, ...exchange?.write },
        }
      : [];
  });
  const isPost = ([{ at }]: [Request, ...Request[]]): number => Number(at.call!.startsWith('POST'));
  return [...groupBy(writes, ({ at }) => at.call!).values()]
    .filter((same) => same.length > usualCalls(journal, same[0].at))
    .sort((a, b) => isPost(b) - isPost(a));
}

const keysOf = (requests: Request[]): number => new Set(requests.flatMap(({ key }) => key ?? [])).size;

function changingKey(journal: Journal, activity: string, requests: Request[]): Advice {
  const key = `The idempotency key of ${requests[0]!.at.call}`;
  const fix = `Make the key only from what never changes, such as ${STABLE} plus "${activity}".`;
  if (requests.some(({ form }) => form.hasAttempt))
    return {
      why: `${key} contains the attempt's number, so the service takes each retry for a new request.`,
      fix: `Leave the attempt's number out. ${fix}`,
    };
  const usual = usualCalls(journal, requests[0]!.at);
  if ([...groupBy(requests, ({ at }) => `${at.occurrence}`).values()].some((own) => keysOf(own) > usual))
    return {
      why: `${key} was different each time that ${activity} sent it, as a random id or a time would be. The service takes each retry for a new request.`,
      fix: `Do not generate the key inside the activity. ${fix}`,
    };
  if (requests.some(({ form }) => form.hasRunId))
    return {
      why: `${key} contains the workflow's run id, which changes when the whole workflow is reset or started again by its retry policy. The service took the new run's request for a new one.`,
      fix: `Leave the run id out. ${fix}`,
    };
  if (faultOf(journal, 'reset'))
    return {
      why: `${key} changed when the workflow was reset. It is probably made from the run id, or from a uuid4() or a time taken in the workflow.`,
      fix,
    };
  if (callsOf(accountOf(journal).operations).some(({ exchange }) => exchange?.model))
    return {
      why: `The model asked for ${activity} again, and the second request had another idempotency key. The key is probably the id of the model's tool call, which is new each time.`,
      fix: `Key the request on the business operation, such as ${STABLE} plus "${activity}", and never on anything that the model makes up. If one saga may rightly do it twice, add what tells the two apart.`,
    };
  return {
    why: `The workflow scheduled ${activity} again, and the second request had another idempotency key. The first had already had its effect.`,
    fix: `Use one key for every try at the same operation, or undo the first try before the second. ${fix}`,
  };
}

function missingKey(journal: Journal, activity: string, requests: Request[]): Advice {
  const isUndo = allUndos(journal.steps).includes(activity);
  return {
    why:
      `${activity} sends ${requests[0]!.at.call} with no idempotency key, so the service cannot tell a repeat from a new request.` +
      (isUndo ? ' A compensation is retried like any other activity, and needs a key of its own.' : ''),
    fix: `Send an Idempotency-Key header that is the same on every attempt. Make it from ${STABLE} plus "${activity}".`,
  };
}

function repeatedMail(activity: string): Advice {
  return {
    why: `${activity} sent its mail again, with another Message-ID or none. So nobody can tell the copy from a new mail.`,
    fix: `Make the Message-ID from ${STABLE} plus "${activity}", as many mailboxes drop a second copy of one.`,
  };
}

/** A transaction that was written again, within its attempt or in a later one. */
export function repeatedRows(journal: Journal, activity: string): Advice | undefined {
  const own = operationsOf(journal, activity);
  const calls = callsOf(own).map(({ sent }) => sent);
  const committed = attemptsOf(own).flatMap(({ commits }) => commits.map(({ at }) => at.call));
  const written = calls.filter(
    ({ at, writes, protocol }) =>
      !protocol.startsWith('http') && (writes || at.call === 'commit' || committed.includes(at.call)),
  );
  const again = ({ at }: EntryOf<'call'>): boolean =>
    at.attempt > 1 || at.occurrence > 1 || at.nth! > usualCalls(journal, at);
  if (!written.some(again)) return undefined;
  const fix =
    'Give the operation a unique key that is the same on every try, and write it in the same transaction, so that a repeat finds it and writes nothing.';
  const lost = struck(journal).find(
    ({ at, side }) => at.activity === activity && at.call === 'commit' && side === 'reply',
  );
  const rewritten =
    lost &&
    calls.some(
      ({ at }) => attemptId(at) === attemptId(lost.at) && at.call === 'commit' && at.nth! > lost.at.nth!,
    );
  if (rewritten)
    return {
      why: `${activity} takes an error at COMMIT for a rollback and writes its rows again, although only the reply was lost and the transaction had committed.`,
      fix: `Treat that error as an unknown outcome. ${fix}`,
    };
  return {
    why: `${activity} had already committed when it ran again, and nothing in the database stopped it from writing the same thing twice.`,
    fix,
  };
}

export function repeatedEffect(journal: Journal, activity: string): Advice {
  const repeated = repeatedRequests(journal, activity);
  if (repeated.some(([first]) => first!.at.call === MAIL_CALL)) return repeatedMail(activity);
  const changing = repeated.find((same) => keysOf(same) > usualCalls(journal, same[0]!.at));
  if (changing) return changingKey(journal, activity, changing);
  // Only `null` says that the headers were seen, and had no key.
  const keyless = repeated.find((same) => same.every(({ key, idempotency }) => !key && idempotency === null));
  const rows = repeatedRows(journal, activity);
  if (keyless) {
    const { why, fix } = missingKey(journal, activity, keyless);
    return { why: rows ? `${why} Its database writes ran again too, and may be the duplicate.` : why, fix };
  }
  if (rows) return rows;

  const keyed = repeated.find((same) => keysOf(same) > 0);
  if (keyed)
    return {
      why: `Every ${keyed[0]!.at.call} carried the same idempotency key, so the service did not honour it. It may ignore that header, or miss a repeat that arrives while the first request is still running.`,
      fix: 'Check where the service expects the key. If it is yours, store the key under a unique constraint, in the same transaction as the effect.',
    };
  if (journal.plan.faults.length === 0)
    return {
      why: `No fault was needed. Either the saga does ${activity} twice, or it rightly has several effects that the suite does not tell apart.`,
      fix: "Remove the second call. If both effects are meant, give each row of the suite's effects its own operation.",
    };
  const rescheduled = startsOf(journal, activity).some(({ at }) => at.occurrence > 1);
  return {
    why: `${activity} is not safe to run twice, and ${rescheduled ? 'the workflow scheduled it again' : 'Temporal may run any activity more than once'}. The harness saw no key in its calls, so it cannot tell whether the key is missing or changes.`,
    fix: `Have ${activity} record its work under a key that is the same on every attempt, such as ${STABLE}, and do nothing when that key is already there.`,
  };
}
