import { UsageError } from '../core/errors.js';
import { entriesOf, type Journal } from '../core/journal.js';
import { attemptId, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing } from '../core/verdict.js';
import { replyAdvice } from '../invariants/stand-in-doubts.js';
import { accountOf } from '../operations/account.js';
import { attemptsOf, effectsOf } from '../operations/operation.js';
import { rowsOf } from '../operations/rows.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { TrialRunner } from './trial-runner.js';

/** A busy machine, or an activity that fails at random, can spoil some clean trials, but hardly this many. */
const TRIES = 8;
/** If this many clean trials retry the same attempts, the saga always does. */
const ALIKE = 4;

function signature(journal: Journal): string {
  const { outcome, steps } = accountOf(journal);
  const rows = rowsOf(journal).flatMap(({ step, type }) =>
    steps.get(step)!.listed || journal.effects?.some((row) => row.step === step) ? `${step} ${type}` : [],
  );
  return `"${outcome}" with [${rows.sort().join(', ')}]`;
}

/** The retries that ended well, as the last of a poll does. */
function retriesIn(journal: Journal): string[] {
  return attemptsOf(accountOf(journal).operations)
    .flatMap(({ at, ran }) => (at.attempt > 1 && ran?.result === 'ok' ? attemptId(at) : []))
    .sort();
}

const wasMisled = ({ doubts = [] }: Trial): boolean => doubts.some(({ topic }) => topic === 'misled');

/** With no ledger, a second clean trial shows which writes and which of their contents are always the same. */
function needsSecond(journal: Journal): boolean {
  return [...accountOf(journal).steps.values()].some(({ basis }) => basis !== 'ledger');
}

/**
 * The faults are planned on this trial's points, so it has to end as the suite says, and with as few retries as can be:
 * a fault would wait in vain for a retry that most trials never make.
 */
async function runCleanTrial(runner: TrialRunner, suite: LoadedSuite, input: string): Promise<Trial> {
  const expected = suite.inputs[input]!.outcome;
  const endsWell = (trial: Trial): boolean =>
    brokeNothing(trial) && trial.outcome === (expected ?? 'completed');
  let best: { trial: Trial; journal: Journal; retries: number } | undefined;
  const seen = new Set<string>();
  function reported(trial: Trial, journal: Journal): boolean {
    const retries = retriesIn(journal);
    seen.add(retries.join());
    const isBetter =
      !best ||
      !endsWell(best.trial) ||
      trial.verdict === 'violated' ||
      (endsWell(trial) && retries.length < best.retries);
    if (isBetter) best = { trial, journal, retries: retries.length };
    return isBetter;
  }

  for (let tries = 1; tries <= TRIES; tries++) {
    await runner.run('clean trials', [{ input, faults: [] }], { reported });
    const { trial, journal, retries } = best!;
    if (!brokeNothing(trial)) return trial;
    if (wasMisled(trial)) break;
    const isSettled = retries === 0 ? tries > 1 || !needsSecond(journal) : seen.size === 1 && tries >= ALIKE;
    if (endsWell(trial) && isSettled) break;
  }
  const { trial, journal } = best!;
  const advice = replyAdvice(journal);
  if (!(expected ?? advice) || endsWell(trial)) return trial;
  const error = entriesOf(journal, 'attempt-ended').findLast((entry) => entry.error);
  throw new UsageError(
    `${suite.source}: with no fault, the input "${input}" ends as "${trial.outcome}", not "${expected ?? 'completed'}".` +
      (error ? ` ${error.at.activity} failed: ${error.error}` : '') +
      (advice ? `\n${advice}` : ''),
  );
}

/**
 * Runs each of `inputs` with no fault, and further ones for as long as the invariants have had nothing to read.
 * An input that does not end as the suite says is a mistake in the suite.
 */
export async function runCleanTrials(
  runner: TrialRunner,
  suite: LoadedSuite,
  inputs: string[],
): Promise<Trial[]> {
  const trials: Trial[] = [];
  const lack = (): string | undefined =>
    trials.length > 0 && trials.every(brokeNothing)
      ? lackOfEvidence(
          trials.map((trial) => runner.journal(trial)),
          suite,
        )
      : undefined;
  for (const input of new Set([...inputs, ...Object.keys(suite.inputs)]))
    if (inputs.includes(input) || lack()) trials.push(await runCleanTrial(runner, suite, input));
  if (lack()) throw new Error(lack());
  return trials;
}

/** An invariant with nothing to read holds, and so would pass anything. */
export function lackOfEvidence(journals: Journal[], { source, definition }: LoadedSuite): string | undefined {
  const hadEffect = (journal: Journal): boolean =>
    journal.effects?.some(({ type }) => type === 'done') ??
    (effectsOf(accountOf(journal).operations).length > 0 ||
      // An agent that only reads can still loop, or pass on garbage.
      entriesOf(journal, 'exchange').some(({ model }) => model));
  if (!journals.some(hadEffect))
    return `${source}: no clean trial had an effect, so there is nothing to judge by. Check \`${definition.effects ? 'effects' : 'steps'}\` and the input.`;
  if (
    definition.events &&
    !journals.some(({ events }) => events?.some(({ committed }) => committed.length > 0))
  )
    return `${source}: no clean trial committed an event, so there is nothing to judge by. Check \`events\`.`;
  if (definition.eventPath && journals.every((journal) => entriesOf(journal, 'event').length === 0))
    return `${source}: no event of a clean trial crossed the event path, so none could be faulted. Publish to the \`url\` that \`eventPath\` is given, and have the trial's id somewhere in each event.`;
}

/** Two clean trials side by side have to do what one does alone. Returns one that did, yet broke an invariant. */
export async function requireIsolation(
  runner: TrialRunner,
  { source }: LoadedSuite,
  clean: Trial,
): Promise<Trial | undefined> {
  const expected = signature(runner.journal(clean));
  let violated: Trial | undefined;
  const reported = (trial: Trial, journal: Journal): boolean =>
    trial.verdict === 'violated' && signature(journal) === expected && (violated ??= trial) === trial;

  async function run(title: string, count: number): Promise<string[]> {
    const seen: string[] = [];
    const each = (_: Trial, journal: Journal): unknown => seen.push(signature(journal));
    await runner.run(title, Array<Plan>(count).fill(clean.plan), { reported, each });
    return seen;
  }

  const alone = new Set<string>();
  for (let tries = 1; ; tries++) {
    const other = (await run('two clean trials side by side', 2)).find((each) => each !== expected);
    if (!other || violated) return violated;
    // If it comes out both ways alone as well, that is chance.
    alone.add((await run('a clean trial alone', 1))[0]!);
    if (alone.has(expected) && alone.size > 1) return violated;
    if (tries < TRIES) continue;
    throw new UsageError(
      `${source}: trials disturb each other. Alone, the input "${clean.plan.input}" ended ${expected}; beside ` +
        `another trial, ${other}. Make every id in the input from \`trial\`, and have \`effects\` read only that trial's rows. ` +
        'If the saga changes seeded rows, add this to the suite:  freshData: true',
    );
  }
}

/** Why faults on these inputs would show little: the steps past a failure would pass untested. */
export function unplannedEnding(clean: Trial[], { inputs }: LoadedSuite): string | undefined {
  const broken = clean.find(({ outcome, plan }) => outcome !== 'completed' && !inputs[plan.input]!.outcome);
  return (
    broken && `${broken.id} ends as "${broken.outcome}". If it is meant to, give it that outcome in inputs.`
  );
}

/** Why a suite with stubs cannot pass: a double charge inside an activity would never show. */
export function stubbed({ source, definition: { stubs = {} } }: LoadedSuite): string | undefined {
  return Object.keys(stubs).length > 0
    ? `${source} has stubs in place of activities, so only the workflow's own logic was tested. ` +
        'Remove `stubs` once the activities can run.'
    : undefined;
}
