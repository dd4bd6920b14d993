// Why a saga went wrong across a deploy. This goes before an invariant's own advice.
import { NOT_DETERMINISTIC } from '../../core/errors.js';
import { entriesOf, type Journal } from '../../core/journal.js';
import { DEPLOY, sameOccurrence } from '../../core/plan.js';
import { inWords } from '../../core/printable.js';
import type { Breach } from '../../core/verdict.js';
import { faultOf, type Explanation } from './explanation.js';

export function deployAdvice(journal: Journal, breach: Breach & { invariant: string }): Partial<Explanation> {
  const [deploy, changes] = [faultOf(journal, DEPLOY), journal.baseline?.deploy];
  if (!deploy || !changes) return {};
  const { from, added, removed, newArguments } = changes;
  const { activity } = deploy.at;
  const reason = entriesOf(journal, 'stuck')[0]?.reason ?? '';
  const result = breach.cause.startsWith(`${DEPLOY}/`) && {
    result: `${breach.step} wrote something other than it does on either version alone.`,
    activity: breach.step,
  };

  const gone = removed.find(
    (name) => reason.includes(name) || (name === activity && deploy.side === 'before'),
  );
  if (gone)
    return {
      why: `Sagas that began on ${from} have ${gone} in their histories, and the new code no longer calls it${added.length > 0 ? `, but calls ${inWords(added)}` : ''}. A history knows an activity by its name.`,
      fix: `Keep ${gone} registered on the worker, and go on calling it where patched() says that the saga is older than the change. Remove it once those sagas have closed.`,
    };
  if (NOT_DETERMINISTIC.test(reason))
    return {
      why: `The new code takes other steps than the history that ${from} wrote${added.length > 0 ? `: it adds ${inWords(added)}` : ''}. The worker cannot replay that history, so the saga stands still.`,
      fix: 'Put the change behind a patch marker, with patched() or, in Go and Java, GetVersion. Or pin open sagas to their version with worker versioning.',
      activity: added[0],
    };
  const lost = faultOf(journal, 'fail');
  if (
    breach.invariant === 'once' &&
    lost &&
    sameOccurrence(lost.at, deploy.at) &&
    !newArguments.includes(activity)
  )
    return {
      why: `${activity} ran on ${from}, and its retry on the new code. The two make its idempotency key differently, so the service took the retry for a new request.`,
      fix: `Keep the key of ${activity} as it was. Or make the key in the workflow and pass it as an argument, with the old formula where that argument is missing.`,
    };
  if (deploy.side === 'before' && newArguments.includes(activity))
    return {
      ...result,
      why: `${from} had already scheduled ${activity}, and Temporal gave the new code the arguments of that time. The new code passes other arguments, and misreads those.`,
      fix: `Have ${activity} accept both forms of its arguments until the sagas of ${from} have closed. Or give the new form a new activity, behind a patch marker.`,
    };
  return {
    ...result,
    why: `The new code took over what ${from} had left: the saga's input, its activities' results, and what they had made. It probably expects another form of one of these.`,
    fix: `Have the new code accept the earlier form too, until the sagas of ${from} have closed. Or pin open sagas to their version with worker versioning.`,
  };
}
