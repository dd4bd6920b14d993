import { entriesOf } from '../../core/journal.js';
import {
  causeOf,
  faultedActivity,
  quoted,
  type Advice,
  type Evidence,
  type Explanation,
} from './explanation.js';
import { staleArgument } from './stale-argument.js';

export const NOT_DETERMINISTIC: Advice = {
  why: 'The workflow did something else when its code ran again on the same history. It probably reads state that outlives one run of the code, or depends on the order in which promises settle.',
  fix: "Base the workflow's decisions only on its arguments, its signals and its activities' results. Move anything else into an activity.",
};

export function explainTerminates({ journal, breach }: Evidence): Explanation {
  const [kind, name] = causeOf(breach);
  const result = `The saga never ended: ${breach.observed}.`;
  const activity = faultedActivity(journal);
  if (kind === 'workflow-task') {
    const message = breach.observed.replace(/^.*?(keeps failing|will fail): /, '');
    const failing = {
      result: `The saga never ended, as its workflow task keeps failing with ${quoted(message)}.`,
      activity,
    };
    if (/non-?determinis/i.test(message)) return { ...failing, ...NOT_DETERMINISTIC };
    return {
      ...failing,
      why: "The workflow throws an error that is not one of Temporal's failures, such as a plain Error or a TypeError. That fails only the workflow task, which Temporal retries for ever.",
      fix: 'To fail the workflow, throw ApplicationFailure.create({ message }) or rethrow the ActivityFailure. If the error was not meant, fix the line that throws it.',
    };
  }
  if (kind === 'retrying')
    return {
      ...{ result, activity: name },
      why: `${name} keeps failing with an error that will not pass, and its retry policy has no limit. Often an earlier attempt has already done the work, or there is nothing to undo.`,
      fix: `Have ${name} take "already done" and "nothing to undo" for success, and throw ApplicationFailure.nonRetryable() for an error that no retry can cure.`,
      ...staleArgument(journal, name),
    };
  if (kind === 'endless')
    return {
      ...{ result, activity },
      why: 'The workflow loops until something happens that no longer can, and the loop has no limit.',
      fix: 'Limit the rounds or the time of that loop, and undo the saga or ask for an operator when it runs out. If the workflow is meant to go round for ever, add  entity: { timers: 2 }  to the suite.',
    };
  if (name !== 'workflow')
    return {
      ...{ result, activity: name },
      why: `${name} waits for a call, a lock or a connection with no deadline of its own.`,
      fix: `Give each call in ${name} a time-out, and the activity a startToCloseTimeout or a heartbeatTimeout that is close to what it needs.`,
    };
  if (entriesOf(journal, 'stuck')[0]?.hungTask)
    return {
      ...{ result, activity },
      why: "Its workflow task keeps timing out. The workflow's code, or a library that runs in it, loops or blocks without giving control back.",
      fix: "Look for that code in the worker's log, or in a stack dump of its process.",
    };
  return {
    ...{ result, activity },
    why: 'The workflow waits, with no time-out, for a signal or a condition that never comes.',
    fix: "Give the wait a time-out, and undo the saga when it runs out. If the wait is meant, send the signal from the suite's interact, or add  entity: true  if the workflow stays open.",
  };
}
