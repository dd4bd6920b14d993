// Why a saga went wrong when no call failed. This goes before all other advice, which would blame a key or an undo.
import type { Journal } from '../../core/journal.js';
import { describePoint, type Fault } from '../../core/plan.js';
import { accountOf } from '../../operations/account.js';
import { callsOf } from '../../operations/operation.js';
import { struck, type Advice } from './explanation.js';

type Adviser = (fault: Fault, journal: Journal, invariant: string) => Advice;

const pendingReply: Adviser = ({ at: { activity, call }, mode }, _, invariant) => {
  if (invariant === 'terminates')
    return {
      why: `${call} was answered "pending", and the saga then waited without end, although the service had a final status.`,
      fix: `Stop waiting at every final status, a failure included. If the service has another word for that, give it in faults:  'pending-reply': { '${call}': { failed: 'declined' } }`,
    };
  if (mode !== 'fails' || invariant === 'once')
    return {
      why: `${call} was answered "pending", and the saga took that for a failure. The write was still under way, and went through.`,
      fix: `Have ${activity} ask for the status until it is final. Send the write again only under the same idempotency key, and undo it if the saga gives up.`,
    };
  return {
    why: `${call} was answered "pending", and the saga took that for done. The service had only accepted the request, which then failed.`,
    fix: `Have ${activity} read the reply's status, and wait until it is final. If the write has failed, send it again or throw.`,
  };
};

const partialBatch: Adviser = ({ at: { activity, call } }, journal) => {
  const sent = callsOf(accountOf(journal).operations).map(({ exchange }) => exchange?.batch);
  if (sent.includes('whole'))
    return {
      why: `One entry of ${call} failed, and ${activity} then sent the whole batch again, with the entries that had gone through.`,
      fix: 'Send only the failed entries again, or give each entry an id by which the service knows a repeat.',
    };
  return {
    why: `${call} succeeded as a whole, and its reply listed one entry as failed. ${sent.includes('rest') ? 'The saga lost track of which entries had gone through.' : 'That entry never reached the service again.'}`,
    fix: `Have ${activity} read the result of each entry, and send the failed ones again under a new key. If the service lists only an entry's id, say so in faults:  'partial-batch': { '${call}': { listed: 'id' } }`,
  };
};

const ADVISERS: Record<string, Adviser> = {
  'added-field': ({ at: { activity, call } }) => ({
    why: `The reply to ${call} had a field that the code does not know, and ${activity} or its workflow refused the reply for that. A service may add a field at any time, and no retry takes it away.`,
    fix: 'Check only the fields that you use, and ignore the others. Take the strict mode off the schema or the decoder of this reply.',
  }),
  'pending-reply': pendingReply,
  'partial-batch': partialBatch,
  'stale-read': ({ at: { activity, call } }, _, invariant) => ({
    why: `${call} lagged behind a write of the saga's own, and the saga decided by what ${activity} read. A read from a replica, a cache or an index does not show that something has not happened.`,
    fix:
      invariant === 'once'
        ? 'Do not look before you write. Send the write with an idempotency key, or with a condition that the service checks.'
        : "Go by the write's own reply, or address the thing by your own key. Where you have to read, try again until the write shows.",
  }),
  'message-swap': ({ at }) => ({
    why: `The ${describePoint({ ...at, occurrence: 1 })} arrived after a message that was sent later, and the workflow took the last to arrive for the newest.`,
    fix: "Put the sender's version or time in each message, and ignore one that is older than what the workflow has. Or fetch the current state when a message comes.",
  }),
  'world-change': ({ at, mode }) => ({
    why: `"${mode}" happened ${at.event ? 'while the workflow waited for a timer' : `before ${at.activity} ran`}, and the saga went on by what it had read earlier.`,
    fix: 'Read it again after the wait, in the activity that acts on it, or make the write conditional. Undo the earlier steps if it no longer holds.',
  }),
};

/** What these find has a cause of its own, whatever a service said. */
const UNRELATED = ['no-leak', 'replays', 'ordered'];

export function serviceAdvice(journal: Journal, invariant: string): Advice | undefined {
  const fault = struck(journal).findLast(({ kind }) => kind in ADVISERS);
  return fault && !UNRELATED.includes(invariant)
    ? ADVISERS[fault.kind]!(fault, journal, invariant)
    : undefined;
}
