import { entriesOf } from '../../core/journal.js';
import { sameAttempt } from '../../core/plan.js';
import { lastEnd, struck, type Advice, type Evidence, type Explanation } from './explanation.js';

function advice(kind: string | undefined, activity: string, threw: boolean): Advice {
  if (kind === 'http-504')
    return {
      why: threw
        ? `${activity} puts the body of a failed reply into its error, and that error's message is passed on. A gateway's body is a whole HTML page.`
        : `${activity} does not check the reply's status, and returns a gateway's error page as its result.`,
      fix: 'Turn a failed reply into a short error of your own, with its status and without its body.',
    };
  if (threw)
    return {
      why: `${activity} rejected the bad reply, but its error quotes that reply, as the messages of parsers do, and the error is passed on.`,
      fix: 'Catch the error of the parser or the schema, and throw a short one of your own.',
    };
  if (kind === 'cut-arguments')
    return {
      why: `${activity} accepted tool arguments that were cut short. It repairs the broken JSON or parses it leniently, and the tool then runs on half of a value.`,
      fix: 'Parse the arguments strictly, with no repair. If they do not parse, fail the attempt or ask the model again, a limited number of times.',
    };
  if (kind === 'malformed-json')
    return {
      why: `${activity} passes on a reply that is not valid JSON, as raw text or after repairing it.`,
      fix: 'Parse the reply strictly, and fail the attempt if it does not parse.',
    };
  return {
    why: `${activity} returns the reply's data without checking it, so a field of the wrong type or name is used as if it were sound.`,
    fix: `Check the reply against a schema inside ${activity}, and fail the attempt or use a fallback if it does not fit.`,
  };
}

export function explainValidInput({ journal, breach }: Evidence): Explanation {
  const entry = entriesOf(journal, 'exchange').find(({ garbage }) => garbage)?.at;
  const kind = struck(journal).find(
    ({ at }) => entry && at.call === entry.call && sameAttempt(at, entry),
  )?.kind;
  const activity = entry?.activity ?? breach.step!;
  const end = entriesOf(journal, 'attempt-ended').find(({ at }) => entry && sameAttempt(at, entry));
  const threw = (end ?? lastEnd(journal, activity))?.result !== 'ok';
  const where = breach.cause === 'context' ? "a model's context" : "a service's records";
  return {
    ...advice(kind, activity, threw),
    result: `The garbage that we injected reached ${where}: ${breach.observed}.`,
    activity,
  };
}
