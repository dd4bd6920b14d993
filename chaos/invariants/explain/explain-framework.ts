// Advice about a model's call that an agent framework makes. Its activity is not the user's to change.
import { entriesOf, type Journal } from '../../core/journal.js';
import type { Breach } from '../../core/verdict.js';
import { causeOf, lastEnd, type Advice } from './explanation.js';

export const asksModel = (journal: Journal, activity: string): boolean =>
  entriesOf(journal, 'exchange').some(({ at, model }) => model && at.activity === activity);

const OPTIONS = "the framework's options for its model activity";

const SPENDING: Record<string, string> = {
  tries: 'Let Temporal own the retries. Hand the framework a model client whose own retries are turned off.',
  deadline: `Set a start-to-close time-out that is close to what an answer needs, in ${OPTIONS}.`,
  'cool-down': `Give ${OPTIONS} a retry policy whose first wait is as long as your provider's usual Retry-After.`,
};

export function frameworkAdvice(
  journal: Journal,
  breach: Breach,
  invariant: string,
  activity: string,
): Partial<Advice> | undefined {
  const [cause] = causeOf(breach);
  const gaveAnswer = lastEnd(journal, activity)?.result === 'ok';
  if (invariant === 'budget')
    return {
      fix:
        SPENDING[cause] ??
        `Limit the agent's turns where you start its run, and the attempts in ${OPTIONS}. If this much is meant, raise the suite's budget.`,
    };
  if (invariant === 'valid-input')
    return {
      why: "The framework passed on the model's reply as it came, and nothing checked it before it was used.",
      fix: "Give each tool typed parameters and the agent an output type, so that the framework checks the model's replies.",
    };
  if (invariant === 'terminates' && cause === 'workflow-task' && gaveAnswer)
    return {
      why: "The model's reply made a tool or the agent throw in the workflow. That error is not one of Temporal's failures, so it fails only the workflow task, which Temporal retries for ever.",
      fix: "Catch the error around the agent's run, and run the agent again or fail the workflow with an application failure. Or have the tool hand its error back to the model.",
    };
  if (invariant === 'terminates' && cause !== 'workflow-task' && !gaveAnswer)
    return { fix: `Limit the attempts, and the time of each, in ${OPTIONS}.` };
  if (invariant !== 'recovers') return undefined;
  return gaveAnswer
    ? {
        why: "The framework got one bad reply from the model, and the agent's run ended there or went another way.",
        fix: "Have each tool hand an error in its arguments back to the model. Or catch the error around the agent's run, and run it again a limited number of times.",
      }
    : {
        why: "The framework's call to the model failed for good after one passing fault.",
        fix: `Allow several attempts in ${OPTIONS}. If the framework takes this error for final, catch it around the agent's run, and run the agent again.`,
      };
}
