// Why a saga went wrong when its events came in another order, or twice. This goes before an invariant's own advice.
import { compensationsOf, entriesOf, type Journal } from '../../core/journal.js';
import { describePoint } from '../../core/plan.js';
import { inWords } from '../../core/printable.js';
import { accountOf } from '../../operations/account.js';
import {
  closedOnMessage,
  delayedOneOfSeries,
  messagesCameInTime,
  overtookAttempt,
  waitedInVain,
} from '../../operations/other-way.js';
import { faultOf, type Advice } from './explanation.js';

/** What these find has a cause of its own, whatever the order of events. */
const UNRELATED = ['alive', 'no-leak', 'replays', 'delivered', 'ordered', 'valid-input', 'budget'];

/** One saga's step had no effect and was undone all the same, and the other saga's then lost its effect. */
function undidTheOthers(loser: Journal, owner: Journal): Advice | undefined {
  const [own, other] = [accountOf(loser), accountOf(owner)];
  const step = [...own.steps.values()].find(({ name, made, undos, operations }) => {
    const ranUndo = ({ byActivity }: typeof own): boolean => undos.some((undo) => byActivity.has(undo));
    return (
      operations.length > 0 &&
      made.length === 0 &&
      ranUndo(own) &&
      !ranUndo(other) &&
      other.steps.get(name)?.undone
    );
  });
  return (
    step && {
      why: `One saga's ${step.name} was refused, as the other saga already had that resource. Its ${inWords(step.undos)} then removed what the other saga owns.`,
      fix: `Record which saga owns what ${step.name} makes, and have ${inWords(step.undos)} remove it only if this saga is the owner.`,
    }
  );
}

function twoSagas(journal: Journal): Advice {
  const ownership = undidTheOthers(journal, journal.second!) ?? undidTheOthers(journal.second!, journal);
  if (ownership) return ownership;
  const failed = [journal, journal.second!].find(
    (each) => faultOf(each, 'refuse', 'fail') && compensationsOf(each).length > 0,
  );
  return failed
    ? {
        why: `The ${failed === journal ? 'second' : 'first'} saga changed the shared data before ${inWords(compensationsOf(failed))} ran. A compensation that writes back what its step had read wipes such a change out.`,
        fix: 'Undo by the difference, such as by adding back the amount that was taken, and never by restoring an earlier value.',
      }
    : {
        why: 'The saga reads the shared data, and acts later on what it read. The second saga changed that data in between.',
        fix: 'Check and change the data in one statement, such as an update with a condition, or hold a lock from the check to the change.',
      };
}

function resending(journal: Journal): Advice | undefined {
  const message = faultOf(journal, 'message-duplicate');
  if (message)
    return {
      why: `The workflow acts on each copy of the ${describePoint({ ...message.at, occurrence: 1 })}. Temporal cannot tell that a sender's second request repeats its first.`,
      fix: "Put an id of the sender's in the message, keep the ids that were handled, and skip a repeat. Pass those ids on at continue-as-new.",
    };
  const start = faultOf(journal, 'start-duplicate');
  if (!start) return undefined;
  return start.mode === 'closed'
    ? {
        why: 'Once a workflow has closed, the id reuse policy lets the same id start a new run, which takes the steps again.',
        fix: "Start it with workflowIdReusePolicy: 'REJECT_DUPLICATE', and say so under start in the suite. Or make every key from the input alone.",
      }
    : {
        why: 'A second start of an open workflow delivers its signal again or, under TERMINATE_EXISTING, ends the first run without its compensations.',
        fix: "Skip a signal whose id has been handled, and use the conflict policy 'USE_EXISTING' or 'FAIL'.",
      };
}

function retriedRun(journal: Journal): Advice | undefined {
  if (!entriesOf(journal, 'run-closed').some(({ how }) => how === 'retried')) return undefined;
  return {
    why: 'The workflow failed, and its retry policy then ran it again from the start. The step has no idempotency key that outlives a run: a run id, a uuid4() and a time all change.',
    fix: "Make each key from the workflow's input or its workflow id. Or take the retry policy off the workflow, and leave retrying to its activities.",
  };
}

function leftBehind(journal: Journal): Advice | undefined {
  const ends = entriesOf(journal, 'run-closed');
  const [handler] = ends.flatMap(({ handlers }) => handlers);
  if (handler)
    return {
      why: `The workflow closed while the handler of ${handler} was still running, so the rest of that handler never ran.`,
      fix: 'Await condition(allHandlersFinished) before the workflow returns, fails or continues as new.',
    };
  const [child] = ends.flatMap(({ children }) => children);
  if (!child) return undefined;
  return {
    why: `The workflow closed while its child ${child} was open. The default parent close policy then terminates the child, which runs none of its compensations.`,
    fix: 'Cancel the child and await its result before the parent closes, and undo it if it had already completed.',
  };
}

function lostMessage(journal: Journal, invariant: string): Advice | undefined {
  if (closedOnMessage(journal))
    return {
      why: 'A message was accepted just before the workflow continued as new, and the next run never heard of it.',
      fix: 'Pass the messages that are still waiting on to the next run, or handle them all, with no await between that check and continueAsNew.',
    };
  if (delayedOneOfSeries(journal) && accountOf(journal).outcome === 'completed')
    return {
      why: 'A message was accepted after the workflow had last looked for one, and it completed without handling that message.',
      fix: 'Look for waiting messages once more just before the workflow returns. Or send them as updates, with a validator that turns a late one away.',
    };
  const moved = faultOf(journal, 'slow-attempt', 'message-delay');
  const overtaken = (moved ?? invariant === 'recovers') ? overtookAttempt(journal) : undefined;
  const waitsForEver = moved && invariant === 'terminates' && messagesCameInTime(journal);
  if (!overtaken && !waitedInVain(journal) && !waitsForEver) return undefined;
  return {
    why: `The message came ${overtaken ? `before ${overtaken} had returned` : 'at another moment than usual'}, and the workflow then waited as if it had not come. Its handler probably drops it, or later code overwrites what the handler stored.`,
    fix: 'Have the handler keep every message, whatever state the workflow is in, and look among those that were kept when the workflow is ready for one.',
  };
}

function timerWon(journal: Journal): Advice | undefined {
  const slow = faultOf(journal, 'timer-first')?.at.activity;
  if (slow)
    return {
      why: `A timer fired while ${slow} was still under way. The workflow took that to mean that ${slow} had not happened, but an activity runs on when it loses a race.`,
      fix: `When the timer wins, cancel ${slow} and wait for it to end, with WAIT_CANCELLATION_COMPLETED. Then undo it along with the other steps.`,
    };
  const late = faultOf(journal, 'message-delay');
  if (!late || entriesOf(journal, 'timer-fired').length <= (journal.baseline?.timers ?? 0)) return undefined;
  return {
    why: `The workflow's wait for the ${describePoint(late.at)} ran out. Either that path does not undo all that was done, or the handler still acts on a message that comes after it.`,
    fix: 'Run the compensations when the wait runs out, and have the handler turn a late message away from then on.',
  };
}

export function timingAdvice(journal: Journal, invariant: string): Advice | undefined {
  if (UNRELATED.includes(invariant) || entriesOf(journal, 'stuck')[0]?.cause === 'workflow-task')
    return undefined;
  // A repeat in the second saga has the cause that it would have in the first.
  if (invariant === 'once' && journal.second?.plan.faults.length) return undefined;
  if (journal.second) return twoSagas(journal);
  if (invariant === 'once') return resending(journal) ?? retriedRun(journal);
  const advice = resending(journal) ?? leftBehind(journal) ?? lostMessage(journal, invariant);
  // A time-out path may lead to a further wait, which the suite's `interact` does not answer.
  return advice ?? (invariant === 'terminates' ? undefined : timerWon(journal));
}
