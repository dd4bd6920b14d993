// Tries the ways to write a workflow's input, for the one with which the saga does the most.
import { groupBy } from '../core/group-by.js';
import { entriesOf } from '../core/journal.js';
import type { Recorder } from '../core/recorder.js';
import { unique } from '../core/unique.js';
import { failingStreak } from '../trial/failing-streak.js';
import { failureIn, lacksService, problemOf, TRIES, type DraftRunner, type Run } from './draft-runner.js';
import { entityIn } from './entity.js';
import { fieldsOf, inputCodes } from './inputs.js';
import { seededValues, type Table } from './seeded-rows.js';
import { stoppedShort } from './stopped-short.js';
import type { Draft } from './draft.js';

const MOST_FAILURES = 5;
const GIVEN_UP = 'an activity kept failing';

interface Tried extends Run, Pick<Draft, 'input' | 'entity' | 'workflow'> {
  completes: boolean;
}

/** An update of a row that is not there succeeds too, so each table that changed counts as well. */
export function progress({ journal, ending }: Run): number {
  const succeeded = entriesOf(journal, 'attempt-ended').filter(({ result }) => result === 'ok');
  const changed = entriesOf(journal, 'changes').flatMap(({ changes }) => changes.map(({ table }) => table));
  // One that retries for ever has still shown how far it gets, and a loop is counted once.
  return Number(Boolean(ending)) / 2 + unique([...succeeded.map(({ at }) => at.activity), ...changed]).length;
}

/** Most inputs that are tried are wrong, and an activity may retry them for ever. */
export function giveUpEarly({ recorder }: { recorder: Recorder }): void {
  void recorder
    .next(({ type }) => type === 'attempt-ended' && failingStreak(recorder, MOST_FAILURES) !== undefined)
    .then(() => recorder.add({ type: 'disturbed', reason: GIVEN_UP }));
}

/** Such a row is every trial's, so the first trials could use it up. */
function changesOlderRow({ journal }: Run): boolean {
  const changes = entriesOf(journal, 'changes').flatMap((each) => each.changes);
  return [...groupBy(changes, ({ row }) => row).values()].some(([first]) => first.kind !== 'insert');
}

async function tryOnce(runner: DraftRunner, draft: Draft, isPatient = false): Promise<Tried> {
  runner.use(draft);
  const run = await runner.run([], isPatient ? undefined : giveUpEarly);
  if (changesOlderRow(run)) runner.environment.suite.definition.freshData = true;
  const entity = !draft.entity && !run.ending && (await entityIn(runner, draft, run));
  if (entity) return tryOnce(runner, { ...draft, entity }, isPatient);
  const unrun = runner.unrun(draft, run.journal.entries);
  const completes = !(problemOf(run) ?? stoppedShort(run.journal, [], unrun));
  return { ...run, input: draft.input, entity: draft.entity, workflow: draft.workflow, completes };
}

/** Leaves that input in the draft. `tables` have the rows of the project's seeds. */
export async function findInput(runner: DraftRunner, draft: Draft, tables: Table[]): Promise<Run> {
  const tried: Tried[] = [];
  const hasCompleted = (): boolean => tried.some(({ completes }) => completes);
  const isHopeless = (): boolean => tried.some((run) => lacksService(problemOf(run)));

  async function tryInput(input: string, workflow = draft.workflow): Promise<void> {
    if (tried.some((each) => each.input === input)) return;
    const { entity } = tried.find((each) => each.entity) ?? {};
    // The same failure twice is no chance.
    for (const failed: unknown[] = []; failed.length < TRIES && unique(failed).length === failed.length;) {
      const run = await tryOnce(runner, { ...draft, input, entity, workflow });
      tried.push(run);
      if (run.completes || !run.ending || isHopeless()) return;
      failed.push(failureIn(run.journal)?.at.activity);
    }
  }

  if (draft.kept?.input) await tryInput(draft.kept.input);
  const isSettled = hasCompleted();

  const { args, otherInputs = [] } = draft.workflow;
  const hasDatabase = draft.services.postgres ?? false;
  for (const sample of [draft.workflow, ...otherInputs])
    for (const input of inputCodes(sample.args, hasDatabase))
      if (!hasCompleted() && !isHopeless()) await tryInput(input, { ...draft.workflow, ...sample });

  for (const values of isSettled ? [] : seededValues(fieldsOf(args), tables, runner.calls)) {
    for (const input of inputCodes(args, hasDatabase, values)) if (!isHopeless()) await tryInput(input);
    if (hasCompleted()) break;
  }

  // An input that has come as far as a missing service shows what to provide, and one that returned early does not.
  const rank = (run: Tried): number => 2 * Number(run.completes) + Number(lacksService(problemOf(run)));
  const [best] = tried.sort((a, b) => rank(b) - rank(a) || progress(b) - progress(a));
  const { input, entity, workflow } = best!;
  // An input that is the same in every trial gets fresh data unasked.
  const freshData = /\btrial\b/.test(input) && changesOlderRow(best!);
  runner.use(Object.assign(draft, { input, entity, workflow, freshData }));
  // An activity may be polling for something that takes real time.
  const wasCut = entriesOf(best!.journal, 'disturbed').some(({ reason }) => reason === GIVEN_UP);
  return wasCut && !isHopeless() ? tryOnce(runner, draft, true) : best!;
}
