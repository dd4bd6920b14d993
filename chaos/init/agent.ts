// What a clean trial shows of an agent: its model, the activities that run its tools, and the turns of its chat.
import { entriesOf, tokensIn } from '../core/journal.js';
import { problemOf, scheduledIn, type DraftRunner, type Run } from './draft-runner.js';
import type { Draft } from './draft.js';
import { giveUpEarly } from './find-input.js';

const IDLE = 'await idle();';

const paced = (messages: string[]): string[] =>
  messages.flatMap((line, index) => (index > 0 ? [IDLE, line] : line));

/** A chat that gets its prompt and its end together does nothing. Messages stay apart only if the saga then does more. */
async function withTurns(runner: DraftRunner, draft: Draft, clean: Run): Promise<Run> {
  const { messages, results } = draft.workflow;
  if (
    results ||
    draft.kept?.functions.interact ||
    messages.length < 2 ||
    !messages.every((line) => line.startsWith('await workflow.'))
  )
    return clean;
  const using = (lines: string[]): Draft => ({ ...draft, workflow: { ...draft.workflow, messages: lines } });
  runner.use(using(paced(messages)));
  const run = await runner.run([], giveUpEarly);
  const isBetter = scheduledIn(run.journal.entries).length > scheduledIn(clean.journal.entries).length;
  const sent = entriesOf(run.journal, 'message').length;
  // A saga that ended in failure says nothing of the messages that it did not live to get.
  const needed = run.ending && !problemOf(run) ? messages.slice(0, sent) : messages;
  if (isBetter) draft.workflow = using(paced(needed)).workflow;
  runner.use(draft);
  return isBetter ? run : clean;
}

/** Leaves what it learns in the draft, and returns the clean trial to go by. */
export async function learnAgent(runner: DraftRunner, draft: Draft, first: Run): Promise<Run> {
  const clean = await withTurns(runner, draft, first);
  const { journal } = clean;
  const hosts = entriesOf(journal, 'exchange').flatMap(({ model, origin }) =>
    model ? new URL(origin).hostname : [],
  );
  if (hosts.length === 0) return clean;
  const places = entriesOf(journal, 'attempt-started').flatMap(({ at, toolArgument }) =>
    toolArgument === undefined ? [] : [[at.activity, toolArgument] as const],
  );
  const { definition } = runner.environment.suite;
  definition.tools = places.length > 0 ? Object.fromEntries(places) : undefined;
  draft.agent = { hosts, tokens: problemOf(clean) ? undefined : tokensIn(journal), tools: definition.tools };
  return definition.tools ? runner.run() : clean;
}
