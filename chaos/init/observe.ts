// Runs a draft's saga, and fails each of its activities, to see what the project does.
import pLimit from 'p-limit';
import { UsageError } from '../core/errors.js';
import { groupBy } from '../core/group-by.js';
import { entriesOf, hasFired, type Entry } from '../core/journal.js';
import type { Fault } from '../core/plan.js';
import { allUndos } from '../core/steps.js';
import { learnAgent } from './agent.js';
import {
  failureIn,
  lacksService,
  problemOf,
  scheduledIn,
  TRIES,
  type DraftRunner,
  type Run,
} from './draft-runner.js';
import { findInput, progress } from './find-input.js';
import { fieldsOf } from './inputs.js';
import { madeUpRows, missingRows } from './made-up-rows.js';
import { failedField, soundsHarmless, soundsLikeUndo } from './names.js';
import { outcomeCode, outcomeOfFailures, resultsOf } from './outcome.js';
import { pairSteps, undoesNothing, type Observed } from './pair-steps.js';
import { readFailures, type FailedRun } from './read-failures.js';
import { sharedStatus } from './result-sign.js';
import { readTables } from './seeded-rows.js';
import { proposeServiceFaults } from './service-faults.js';
import { stoppedShort } from './stopped-short.js';
import { twoSagaLines } from './two-sagas.js';
import type { Draft } from './draft.js';

const MOST_WORKFLOWS = 3;
/** If its failures would take longer one after another, they are run side by side. */
const SLOW_MS = 8000;
const MOST_AT_ONCE = 8;

export class Observer {
  /** How far the first workflow came with no fault, and the SQL for the rows that its input seems to lack. */
  first?: { progress: number; rows?: string };

  constructor(private readonly runner: DraftRunner) {}

  /** The first of these workflows that is seen to undo something, or else the first that runs. */
  async learn(drafts: Draft[]): Promise<Draft> {
    const { definition, world } = this.runner.environment.suite;
    // Before any trial has added rows of its own.
    const tables = definition.postgres ? await readTables(world.databaseUrl) : [];
    const learnt: Draft[] = [];
    let problem: string | undefined;
    for (const draft of drafts.slice(0, MOST_WORKFLOWS)) {
      const clean = await learnAgent(this.runner, draft, await findInput(this.runner, draft, tables));
      this.first ??= {
        progress: progress(clean),
        rows: await madeUpRows(
          world.databaseUrl,
          missingRows(fieldsOf(draft.workflow.args), tables, this.runner.calls),
          tables,
        ),
      };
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

  private async runFailing(activity: string): Promise<Run & { activity: string }> {
    const fault: Fault = { kind: 'refuse', at: { activity, occurrence: 1, attempt: 1 }, side: 'before' };
    let run = await this.runner.run([fault]);
    for (let tries = 1; tries < TRIES && !hasFired(run.journal, 0); tries++)
      run = await this.runner.run([fault]);
    return { ...run, activity };
  }

  /** The results with no fault. A second one shows which parts of the first differ in every run. */
  private async cleanResults(clean: Run, others: Run[]): Promise<unknown[]> {
    const results = resultsOf([clean.ending!]);
    if (results[0] === undefined || resultsOf(others.flatMap(({ ending }) => ending ?? [])).length === 0)
      return results;
    const again = await this.runner.run();
    const ran = ({ journal }: Run): string => [...new Set(scheduledIn(journal.entries))].sort().join();
    return ran(again) === ran(clean) && again.ending ? [...results, ...resultsOf([again.ending])] : results;
  }

  private async failEachStep(draft: Draft, clean: Run): Promise<Draft> {
    const { entries } = clean.journal;
    const own = failureIn(clean.journal);
    const activities = [...new Set(scheduledIn(entries.slice(0, own && entries.indexOf(own))))];

    // Runs with the same ids would disturb each other.
    const together = entries.at(-1)!.ms * activities.length > SLOW_MS && /\btrial\b/.test(draft.input);
    // A command's local activities cannot be made to fail, so nothing is known of what would follow.
    const isLocal = (name: string): boolean =>
      entriesOf(clean.journal, 'attempt-started').some(({ at, past }) => past && at.activity === name);
    const runs = await pLimit(together ? MOST_AT_ONCE : 1).map(activities, (activity) =>
      isLocal(activity)
        ? { activity, journal: { ...clean.journal, entries: [] } }
        : this.runFailing(activity),
    );
    // An interceptor may report each failure through an activity, which is no response of the saga's.
    const { foreign = [] } = draft;
    const bystanders = activities.every((name) => foreign.includes(name)) ? [] : foreign;
    const { failures, good, bad } = readFailures(
      runs.map((run) => failedRun(run, bystanders)),
      await this.cleanResults(clean, runs),
    );

    const all = [clean, ...runs].flatMap(({ journal }) => journal.entries);
    // A worker also has the activities of other workflows. This one's code shows its own, unless a helper calls them.
    const unseen = scheduledIn(all).every((name) => draft.workflow.words.has(name))
      ? this.runner.unrun(draft, all)
      : this.runner.environment.activities.filter((name) => !scheduledIn(all).includes(name));
    const pairing = pairSteps({ failures, calls: callsIn(all), unseen });
    const undos = allUndos(pairing.steps);
    const unreached = this.runner.unrun(draft, all).filter((name) => !undos.includes(name));

    // A word decides only where the comparison cannot: some of the saga never ran, and failures return the same.
    const key = failedField(clean.ending!.result);
    const seemsToFail =
      key !== undefined &&
      this.runner.unrun(draft, all).length > 0 &&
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
      serviceFaults: await proposeServiceFaults([clean.journal, ...journals], draft.services.standIns),
      twoSagas: twoSagaLines(draft, clean.journal),
      outcome: neverCompletes
        ? outcomeOfFailures([clean.ending!, ...bad], key)
        : outcomeCode(
            good,
            draft.entity ? bad.filter(({ error }) => error) : bad,
            undoesNothing(pairing) ? 'failed' : 'compensated',
          ),
      reached: activities.filter((name) => !soundsHarmless(name) && !soundsLikeUndo(name)).length,
      neverCompletes,
      lacksData: neverCompletes !== undefined && !own && !lacksService(neverCompletes) && !seemsToFail,
    };
  }
}

function failedRun(
  { activity, ending, journal }: Run & { activity: string },
  bystanders: string[],
): FailedRun {
  const { entries } = journal;
  const after = scheduledIn(entries.slice(entries.findIndex(({ type }) => type === 'fault-struck')));
  return {
    ...{ activity, ending },
    after: after.filter((name) => !bystanders.includes(name)),
    succeeded: entriesOf(journal, 'attempt-ended').flatMap(({ at, result }) =>
      result === 'ok' ? at.activity : [],
    ),
  };
}

/** Nothing is known of a plain connection's calls, and a store's own record outweighs the text of a statement. */
function callsIn(entries: Entry[]): Observed['calls'] {
  const toModels = new Set(
    entriesOf({ entries }, 'exchange').flatMap(({ at, model }) => (model ? `${at.activity} ${at.call}` : [])),
  );
  const calls = entries.flatMap((entry) => {
    if (entry.type !== 'call' && (entry.type !== 'changes' || entry.changes.length === 0)) return [];
    const writes =
      entry.type === 'changes' ||
      entry.protocol === 'tcp' ||
      (entry.writes && !toModels.has(`${entry.at.activity} ${entry.at.call}`));
    const service =
      entry.type === 'changes'
        ? entry.store
        : entry.protocol.startsWith('http')
          ? entry.service
          : entry.protocol;
    return { activity: entry.at.activity, name: entry.at.call ?? '', service, writes };
  });
  return groupBy(calls, ({ activity }) => activity);
}
