import { usualNoOf } from '../core/declined.js';
import { byOperation } from '../core/effects.js';
import { UsageError } from '../core/errors.js';
import { entriesOf, schedulingsOf, withoutTrial, type Baseline, type Journal } from '../core/journal.js';
import { attemptId, sameAttempt, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { messagesIn, timersIn } from '../invariants/other-way.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { TrialRunner } from './trial-runner.js';

/** A busy machine, or an activity that fails at random, can spoil some clean trials, but hardly this many. */
const TRIES = 8;
/** If this many clean trials retry the same attempts, the saga always does. */
const ALIKE = 4;

export function baselineOf(journal: Journal): Baseline {
  const durationsMs: Record<string, number> = {};
  for (const { at, ms } of entriesOf(journal, 'attempt-started')) {
    const ended = entriesOf(journal, 'attempt-ended').find((entry) => sameAttempt(entry.at, at));
    durationsMs[at.activity] = Math.max(durationsMs[at.activity] ?? 0, (ended?.ms ?? ms) - ms);
  }
  const calls: Record<string, number> = {};
  for (const { at } of entriesOf(journal, 'call'))
    calls[`${at.activity} ${at.call}`] = Math.max(calls[`${at.activity} ${at.call}`] ?? 0, at.nth!);
  const done = byOperation(journal.effects ?? []).flatMap(
    (rows) => rows.find(({ type }) => type === 'done')?.step ?? [],
  );
  const [deadLettered, committed] = (['deadLettered', 'committed'] as const).map((key) =>
    journal.events?.flatMap((reading) => reading[key] ?? []).map(withoutTrial),
  );
  return {
    outcome: journal.outcome,
    done,
    deadLettered,
    committed,
    schedulings: schedulingsOf(journal),
    calls,
    durationsMs,
    usualNo: usualNoOf(journal),
    timers: timersIn(journal) || undefined,
    messages: messagesIn(journal),
  };
}

function signature({ outcome, effects = [] }: Journal): string {
  const rows = effects.map(({ step, type }) => `${step} ${type}`).sort();
  return `"${outcome}" with [${rows.join(', ')}]`;
}

/** The retries that ended well, as the last of a poll does. */
function retriesIn(journal: Journal): string[] {
  return entriesOf(journal, 'attempt-ran')
    .flatMap(({ at, result }) => (at.attempt > 1 && result === 'ok' ? attemptId(at) : []))
    .sort();
}

/**
 * The faults are planned on the clean trial's points. If an attempt of it failed by chance, they would wait for a
 * retry that most trials never make.
 */
async function withFewestRetries(runner: TrialRunner, first: Trial): Promise<Trial> {
  let [best, fewest] = [first, retriesIn(runner.journal(first))];
  const seen = new Set([fewest.join()]);
  function reported(trial: Trial, journal: Journal): boolean {
    const retries = retriesIn(journal);
    seen.add(retries.join());
    const better =
      trial.verdict === 'passed' && trial.outcome === first.outcome && retries.length < fewest.length;
    if (better || trial.verdict === 'violated') [best, fewest] = [trial, retries];
    return best === trial;
  }

  for (let tries = 1; tries < (seen.size > 1 ? TRIES : ALIKE); tries++) {
    if (best.verdict !== 'passed' || fewest.length === 0) break;
    await runner.run('clean trials', [first.plan], { reported });
  }
  return best;
}

async function runCleanTrial(runner: TrialRunner, suite: LoadedSuite, input: string): Promise<Trial> {
  const expected = suite.inputs[input]!.outcome;
  for (let tries = 1; ; tries++) {
    const [trial] = (await runner.run('clean trials', [{ input, faults: [] }])) as [Trial];
    if (trial.verdict !== 'passed') return trial;
    if (trial.outcome === (expected ?? 'completed')) return withFewestRetries(runner, trial);
    if (tries < TRIES) continue;
    if (!expected) return trial;

    const error = entriesOf(runner.journal(trial), 'attempt-ended').findLast((entry) => entry.error);
    throw new UsageError(
      `${suite.source}: with no fault, the input "${input}" ends as "${trial.outcome}", not "${expected}".` +
        (error ? ` ${error.at.activity} failed: ${error.error}` : ''),
    );
  }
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
    trials.length > 0 && trials.every(({ verdict }) => verdict === 'passed')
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
  if (!journals.some(({ effects }) => effects?.some(({ type }) => type === 'done')))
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
        `another trial, ${other}. Make every id in the input from \`trial\`, and have \`effects\` read only that trial's rows.`,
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
