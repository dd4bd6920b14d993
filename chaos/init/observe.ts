// Runs a draft's saga, and fails each of its activities, to see what the project does.
import { AsyncLocalStorage } from 'node:async_hooks';
import { inspect } from 'node:util';
import { runInThisContext } from 'node:vm';
import pLimit from 'p-limit';
import { explain, UsageError } from '../core/errors.js';
import { groupBy } from '../core/group-by.js';
import { entriesOf, hasFired, type Entry, type EntryOf, type Journal } from '../core/journal.js';
import { sameAttempt, sameOccurrence, type Fault } from '../core/plan.js';
import { allUndos } from '../core/steps.js';
import { replyAdvice } from '../invariants/stand-in-doubts.js';
import type { SuiteEnvironment } from '../run/environment.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { Ending } from '../suite/suite.js';
import { runOnce } from '../trial/run-once.js';
import { inputCodes } from './inputs.js';
import { failedField, soundsHarmless, soundsLikeUndo } from './names.js';
import { outcomeCode, outcomeOfFailures, resultsOf } from './outcome.js';
import { pairSteps, undoesNothing, type Observed } from './pair-steps.js';
import { readFailures, type FailedRun } from './read-failures.js';
import { sharedStatus } from './result-sign.js';
import { stoppedShort } from './stopped-short.js';
import type { Draft } from './suite-text.js';

/** An activity may fail at random. */
const TRIES = 4;
const MOST_WORKFLOWS = 3;
const PATIENCE_MS = 15_000;
/** A saga that takes longer mostly waits, so its failures are run side by side. */
const SLOW_MS = 2000;
const MOST_AT_ONCE = 8;

interface Run {
  journal: Journal;
  ending?: Ending;
}

/** The activities that an attempt-by-attempt list shows, once for each scheduling. */
const scheduledIn = (entries: Entry[]): string[] =>
  entriesOf({ entries }, 'attempt-started').flatMap(({ at }) => (at.attempt === 1 ? at.activity : []));

/** The end of the first scheduling that failed for good. */
function failureIn({ entries }: Journal): EntryOf<'attempt-ended'> | undefined {
  const ends = entriesOf({ entries }, 'attempt-ended');
  return ends.find(
    (end) => end.result !== 'ok' && ends.findLast(({ at }) => sameOccurrence(at, end.at)) === end,
  );
}

/** Why a trial with no fault did not simply complete. */
export function problemOf({ journal, ending }: Run): string | undefined {
  const [failure, [stuck], [crash]] = [
    failureIn(journal),
    entriesOf(journal, 'stuck'),
    entriesOf(journal, 'worker-crashed'),
  ];
  const call = entriesOf(journal, 'call').findLast(({ at }) => failure && sameAttempt(at, failure.at));
  const where = call?.service ? ` (its last call was ${call.at.call} to ${call.service})` : '';
  const advice = failure && replyAdvice(journal);
  if (failure) return `${failure.at.activity} failed: ${failure.error}${advice ? `\n${advice}` : where}`;
  if (stuck) return `the saga did not end: ${stuck.reason}`;
  if (crash || !ending) return `the saga did not end: ${crash?.error ?? journal.outcome}`;
  if (ending.error) return `the workflow failed: ${explain(ending.error)}`;
  const key = failedField(ending.result);
  if (key) return `the workflow returned ${key}: ${inspect((ending.result as Record<string, unknown>)[key])}`;
  return scheduledIn(journal.entries).length === 0 ? 'the workflow ran no activity' : undefined;
}

/** A failure that no other input would mend. */
export const lacksService = (problem = ''): boolean =>
  /ECONNREFUSED|Invalid URL|Failed to parse URL|ENOTFOUND|EAI_AGAIN|relation ".*" does not exist|table .* does not exist/.test(
    problem,
  );

export class Observer {
  /** The suite's `outcome` is not told whose ending it sees. */
  private readonly current = new AsyncLocalStorage<{ ending?: Ending }>();

  /** The suite is changed between trials, which is safe since its worker has read all that it needs. */
  constructor(private readonly environment: SuiteEnvironment) {
    environment.suite.definition.outcome = (ending) =>
      (this.current.getStore()!.ending = ending).error ? 'failed' : 'completed';
  }

  static prepare({ definition }: LoadedSuite): void {
    Object.assign(definition, { steps: {}, patienceMs: PATIENCE_MS });
  }

  /** The first of these workflows that is seen to undo something, or else the first that runs. */
  async learn(drafts: Draft[]): Promise<Draft> {
    const learnt: Draft[] = [];
    let problem: string | undefined;
    for (const draft of drafts.slice(0, MOST_WORKFLOWS)) {
      const clean = await this.findInput(draft);
      // A saga may be written to fail, as a demonstration. One whose first step fails has shown nothing.
      const usable =
        clean.ending && entriesOf(clean.journal, 'attempt-ended').some(({ result }) => result === 'ok');
      problem ??= `With no fault, ${problemOf(clean)}`;
      if (usable) learnt.push(await this.failEachStep(draft, clean));
      if (usable && !undoesNothing(learnt.at(-1)!.pairing)) return learnt.at(-1)!;
    }
    if (learnt[0]) return learnt[0];
    throw new UsageError(problem);
  }

  private async run(faults: Fault[]): Promise<Run> {
    const { environment } = this;
    const seen: { ending?: Ending } = {};
    const { journal } = await environment.engine.withWorker(false, (worker) =>
      this.current.run(seen, () => runOnce(environment, worker, { input: 'default', faults })),
    );
    return { journal, ...seen };
  }

  private async runFailing(activity: string): Promise<Run & { activity: string }> {
    const fault: Fault = { kind: 'refuse', at: { activity, occurrence: 1, attempt: 1 }, side: 'before' };
    let run = await this.run([fault]);
    for (let tries = 1; tries < TRIES && !hasFired(run.journal, 0); tries++) run = await this.run([fault]);
    return { ...run, activity };
  }

  private use({ workflow, input, interacts }: Draft): void {
    const { definition, inputs } = this.environment.suite.loaded;
    const compile = <T>(code: string): T => runInThisContext(`(${code})`) as T;
    definition.workflow = workflow.name;
    definition.interact = interacts
      ? compile(`async (workflow) => { try { ${workflow.messages.join('')} } catch {} }`)
      : undefined;
    inputs.default = { args: compile(`(trial) => ${input}`) };
  }

  /** The activities that the workflow's code names, and that these entries do not show. */
  private unrun({ workflow }: Draft, entries: Entry[]): string[] {
    const ran = scheduledIn(entries);
    return this.environment.activities.filter((name) => workflow.words.has(name) && !ran.includes(name));
  }

  /** Leaves in the draft the input that gets furthest. */
  private async findInput(draft: Draft): Promise<Run> {
    const tried: (Run & { input: string })[] = [];
    for (const input of inputCodes(draft.workflow.args, draft.services.postgres ?? false)) {
      this.use(Object.assign(draft, { input }));
      // The same failure twice is no chance.
      for (
        let problems: unknown[] = [];
        problems.length < TRIES && new Set(problems).size === problems.length;
      ) {
        const run = await this.run([]);
        tried.push({ ...run, input });
        const unrun = this.unrun(draft, run.journal.entries);
        if (lacksService(problemOf(run)) || !(problemOf(run) ?? stoppedShort(run.journal, [], unrun)))
          return run;
        problems = run.ending ? [...problems, failureIn(run.journal)?.at.activity] : [0, 0];
      }
    }
    const progress = ({ journal, ending }: Run): number =>
      Number(Boolean(ending)) *
      (1 + entriesOf(journal, 'attempt-ended').filter(({ result }) => result === 'ok').length);
    const [best] = tried.sort((a, b) => progress(b) - progress(a));
    this.use(Object.assign(draft, { input: best!.input }));
    return best!;
  }

  /** The results with no fault. A second one shows which parts of the first differ in every run. */
  private async cleanResults(clean: Run, others: Run[]): Promise<unknown[]> {
    const results = resultsOf([clean.ending!]);
    if (results[0] === undefined || resultsOf(others.flatMap(({ ending }) => ending ?? [])).length === 0)
      return results;
    const again = await this.run([]);
    const ran = ({ journal }: Run): string => [...new Set(scheduledIn(journal.entries))].sort().join();
    return ran(again) === ran(clean) && again.ending ? [...results, ...resultsOf([again.ending])] : results;
  }

  private async failEachStep(draft: Draft, clean: Run): Promise<Draft> {
    const { entries } = clean.journal;
    const own = failureIn(clean.journal);
    const activities = [...new Set(scheduledIn(entries.slice(0, own && entries.indexOf(own))))];

    // Runs with the same ids would disturb each other.
    const together = entries.at(-1)!.ms > SLOW_MS && /\btrial\b/.test(draft.input);
    const runs = await pLimit(together ? MOST_AT_ONCE : 1).map(activities, (each) => this.runFailing(each));
    const { failures, good, bad } = readFailures(runs.map(failedRun), await this.cleanResults(clean, runs));

    const all = [clean, ...runs].flatMap(({ journal }) => journal.entries);
    const unseen = this.environment.activities.filter((name) => !scheduledIn(all).includes(name));
    const pairing = pairSteps({ failures, calls: callsIn(all), unseen });
    const undos = allUndos(pairing.steps);
    const unreached = this.unrun(draft, all).filter((name) => !undos.includes(name));

    // A word decides only where the comparison cannot: some of the saga never ran, and failures return the same.
    const key = failedField(clean.ending!.result);
    const seemsToFail =
      key !== undefined &&
      this.unrun(draft, all).length > 0 &&
      sharedStatus(resultsOf([clean.ending!, ...bad]), key) !== undefined;
    const gaveUp =
      own && !failures.some(({ activity, tolerated }) => activity === own.at.activity && tolerated);
    const journals = runs.map(({ journal }) => journal);
    const neverCompletes =
      clean.ending!.error || gaveUp || seemsToFail
        ? problemOf(clean)
        : stoppedShort(clean.journal, journals, unreached);
    return {
      ...{ ...draft, pairing, unreached },
      outcome: neverCompletes
        ? outcomeOfFailures([clean.ending!, ...bad], key)
        : outcomeCode(good, bad, undoesNothing(pairing) ? 'failed' : 'compensated'),
      reached: activities.filter((name) => !soundsHarmless(name) && !soundsLikeUndo(name)).length,
      neverCompletes,
      lacksData: neverCompletes !== undefined && !own && !lacksService(neverCompletes) && !seemsToFail,
    };
  }
}

function failedRun({ activity, ending, journal }: Run & { activity: string }): FailedRun {
  const { entries } = journal;
  return {
    ...{ activity, ending },
    after: scheduledIn(entries.slice(entries.findIndex(({ type }) => type === 'fault-struck'))),
    succeeded: entriesOf(journal, 'attempt-ended').flatMap(({ at, result }) =>
      result === 'ok' ? at.activity : [],
    ),
  };
}

/** Nothing is known of a plain connection's calls, and a store's own record outweighs the text of a statement. */
function callsIn(entries: Entry[]): Observed['calls'] {
  const calls = entries.flatMap((entry) => {
    if (entry.type !== 'call' && (entry.type !== 'changes' || entry.changes.length === 0)) return [];
    const writes = entry.type === 'changes' || entry.protocol === 'tcp' || entry.writes;
    return { activity: entry.at.activity, name: entry.at.call ?? '', writes };
  });
  return groupBy(calls, ({ activity }) => activity);
}
