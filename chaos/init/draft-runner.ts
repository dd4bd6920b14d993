// Runs a draft's saga, with the input and the faults that init wants to try.
import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { runInThisContext } from 'node:vm';
import { explain } from '../core/errors.js';
import { entriesOf, type Entry, type EntryOf, type Journal } from '../core/journal.js';
import { sameAttempt, sameOccurrence, type Fault } from '../core/plan.js';
import { MADE_UP_REPLY, replyAdvice } from '../invariants/stand-in-doubts.js';
import type { SuiteEnvironment } from '../run/environment.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { Ending, Suite } from '../suite/suite.js';
import { runOnce, type OnceOptions } from '../trial/run-once.js';
import { failedField } from './names.js';
import type { Pace } from './pace.js';
import type { Draft } from './draft.js';

/** An activity may fail at random. */
export const TRIES = 4;
const PATIENCE_MS = 15_000;
/** A workflow may take two messages that come together for one. */
const BETWEEN_MS = 1000;

export interface Run {
  journal: Journal;
  /** An entity that came to rest counts as having returned nothing. */
  ending?: Ending;
}

/** The activities that an attempt-by-attempt list shows, once for each scheduling. */
export const scheduledIn = (entries: Entry[]): string[] =>
  entriesOf({ entries }, 'attempt-started').flatMap(({ at }) => (at.attempt === 1 ? at.activity : []));

/** The end of the first scheduling that failed for good. */
export function failureIn({ entries }: Journal): EntryOf<'attempt-ended'> | undefined {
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
  const [disturbed] = entriesOf(journal, 'disturbed');
  if (crash || !ending)
    return `the saga did not end: ${crash?.error ?? disturbed?.reason ?? journal.outcome}`;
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

/** A failure that came after a stand-in had made up a reply, and that only the suite can mend. */
export const lacksReply = (problem = ''): boolean =>
  problem.includes(MADE_UP_REPLY) && !lacksService(problem);

export class DraftRunner {
  /** The names of the calls that the present workflow has made with no fault. */
  calls: string[] = [];
  /** The suite's `outcome` is not told whose ending it sees. */
  private readonly current = new AsyncLocalStorage<{ ending?: Ending }>();

  /** The suite is changed between trials, which is safe since its worker has read all that it needs. */
  constructor(
    readonly environment: SuiteEnvironment,
    private readonly pace: Pace,
  ) {
    environment.suite.definition.outcome = (ending) => {
      // A result that cannot be decoded is not copied, and so says as little as none.
      this.current.getStore()!.ending = { result: undefined, ...ending };
      return ending.error ? 'failed' : 'completed';
    };
  }

  static prepare({ definition }: LoadedSuite): void {
    Object.assign(definition, { steps: {}, patienceMs: PATIENCE_MS });
  }

  /** `twice`: its messages are all sent a second time. */
  use({ workflow, input, interacts, entity, kept }: Draft, twice = false): void {
    const { definition, inputs } = this.environment.suite.loaded;
    const compile = <T>(code: string): T => runInThisContext(`(${code})`) as T;
    const send = compile<NonNullable<Suite['interact']>>(
      `async (workflow, { trial, until, idle }) => { try { ${workflow.messages.join('')} } catch {} }`,
    );
    const sendTwice: typeof send = (...given) =>
      send(...given)
        .then(() => sleep(BETWEEN_MS))
        .then(() => send(...given));
    if (definition.workflow !== workflow.name) this.calls = [];
    definition.workflow = workflow.name;
    definition.entity = entity?.setting;
    if (!kept?.functions.interact) definition.interact = interacts ? (twice ? sendTwice : send) : undefined;
    inputs.default = { args: compile(`(trial) => ${input}`) };
  }

  /** `watch` is given the trial before its saga starts. */
  async run(faults: Fault[] = [], watch?: OnceOptions['watch'], alone = false): Promise<Run> {
    const { environment } = this;
    const seen: { ending?: Ending } = {};
    const { journal } = await this.pace.trial((time) => {
      const options: OnceOptions = { watch: (trial) => (time(trial.recorder), watch?.(trial)) };
      return environment.engine.withWorker(alone, (worker) =>
        this.current.run(seen, () => runOnce(environment, worker, { input: 'default', faults }, options)),
      );
    });
    // On a command's shared worker, a silence may be another trial's doing.
    if (!alone && entriesOf(journal, 'disturbed').length > 0) return this.run(faults, watch, true);
    if (faults.length === 0)
      this.calls.push(...entriesOf(journal, 'call').flatMap(({ at }) => at.call ?? []));
    return { journal, ending: journal.open ? { result: undefined } : seen.ending };
  }

  /** The activities that the workflow's code names, and that these entries do not show. */
  unrun({ workflow }: Draft, entries: Entry[]): string[] {
    const ran = scheduledIn(entries);
    return this.environment.activities.filter((name) => workflow.words.has(name) && !ran.includes(name));
  }
}
