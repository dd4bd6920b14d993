// Effects that were had more often than the saga has them with no fault.
import { byOperation } from '../core/effects.js';
import { groupBy } from '../core/group-by.js';
import { perJournal, type Journal } from '../core/journal.js';
import { sameAttempt } from '../core/plan.js';
import { undoneBy, undosOf } from '../core/steps.js';
import { accountOf } from '../operations/account.js';
import { isInLedger } from '../operations/effects.js';
import {
  boundsOf,
  effectsOf,
  isNamed,
  isOfRequests,
  metFault,
  ranInCrowd,
  runsOf,
  wasSpoilt,
  type Attempt,
  type Effect,
  type Operation,
} from '../operations/operation.js';
import { ranAgain } from '../operations/other-way.js';
import { byThing, type Step } from '../operations/steps.js';
import { mayWrite } from '../operations/wire-effects.js';

export interface Excess {
  activity: string;
  expected: number;
  /** All of one thing. */
  effects: Effect[];
  /** On every reading of the bounds. */
  sure: boolean;
  /** A ledger shows it only by having more operations than in the clean trial. */
  counted?: true;
}

/** Each round of a loop, and each new plan, may have effects of its own. A retry may not. */
function beyondSchedulings(
  journal: Journal,
  step: Step,
  usual: number,
  made: Effect[],
  standing: Effect[],
): Excess | [] {
  const { name, operations, undos } = step;
  const schedulings = accountOf(journal).baseline!.schedulings?.[name]?.all ?? 1;
  const each = Math.ceil(usual / schedulings) || 1;
  const most = (count: number): number => (usual || schedulings) + each * Math.max(0, count - schedulings);
  // Only what the workflow knowingly did again may stay. Outside a loop, the same request again is no new plan.
  const single = schedulings === 1 && usual > 0 && undos.length > 0;
  const heard = operations.filter(({ attempts }) => attempts.some(({ ended }) => ended?.result === 'ok'));
  const meant = ranAgain(journal)
    ? 0
    : new Set(heard.map(({ at, args }) => (single && args) || at.occurrence)).size;
  const limits = [
    { expected: most(operations.length), effects: made },
    { expected: most(meant), effects: journal.outcome === 'unfinished' ? [] : standing },
  ];
  const broken = limits.find(({ expected, effects }) => effects.length > expected);
  return broken ? { activity: name, ...broken, sure: boundsOf(broken.effects).least > broken.expected } : [];
}

const mayHaveRepeated = (operations: Operation[]): boolean =>
  operations.length > 1 || operations.some((each) => runsOf(each) > 1 || metFault(each));

function inLedger(journal: Journal, step: Step): Excess[] {
  const { name, undos, operations, made, standing } = step;
  const { baseline } = accountOf(journal);
  const twins = byOperation(journal.effects!.filter((row) => row.step === name)).flatMap((rows) =>
    (['done', 'undone'] as const).flatMap((type) => {
      const activity = type === 'done' ? name : (undos[0] ?? `undoing ${name}`);
      const effect = {
        thing: rows[0]!.operation ?? '',
        basis: 'ledger',
        at: { activity, occurrence: 1, attempt: 1 },
        place: 0,
      } as const;
      const effects = rows.flatMap((row) => (row.type === type ? { ...effect, detail: row.detail } : []));
      return effects.length > 1 ? { activity, expected: 1, effects, sure: true } : [];
    }),
  );
  if (!baseline || twins.some(({ activity }) => activity === name) || !mayHaveRepeated(operations))
    return twins;

  // A ledger may give a duplicate an operation of its own, such as a new charge id.
  const usual = baseline.done.filter((each) => each === name).length;
  // Of a step that the clean trial did not take, only this shows that one run rightly has several operations.
  if (usual === 0 && made.length > operations.reduce((sum, each) => sum + runsOf(each), 0)) return twins;
  const counted = [beyondSchedulings(journal, step, usual, made, standing)].flat();
  return [...twins, ...counted.map((each) => ({ ...each, counted: true as const }))];
}

/** The workflow may retry too. Operations with the same arguments are one request, until it hears of a success. */
function requestsOf(journal: Journal, operations: Operation[]): Operation[][] {
  const { byActivity, baseline } = accountOf(journal);
  const { activity } = operations[0]!;
  const opposites = [...undosOf(journal.steps, activity), ...undoneBy(journal.steps, activity)].flatMap(
    (name) => byActivity.get(name) ?? [],
  );
  const began = ranAgain(journal) && (baseline?.schedulings?.[activity]?.all ?? 1) === 1;
  // One step is undone once, however often the workflow asks.
  const undoesOne = undoneBy(journal.steps, activity).length > 0 && opposites.length === 1;
  return [...groupBy(operations, ({ args, place }) => args ?? `${place}`).values()].flatMap((alike) => {
    const requests: Operation[][] = [];
    for (const operation of alike) {
      const last = requests.at(-1)?.at(-1);
      const isRetry =
        last &&
        (began || undoesOne || last.workflowSaw !== 'value') &&
        !opposites.some(({ place }) => last.place < place && place < operation.place);
      if (isRetry) requests.at(-1)!.push(operation);
      else requests.push([operation]);
    }
    return requests;
  });
}

/** How often one run changes the thing, for an activity that the clean trial does not show. */
function perRun(attempt: Attempt, effects: Effect[], distinct: boolean): number {
  const own = effects.filter(({ at }) => sameAttempt(at, attempt.at));
  const alike = attempt.calls.filter(({ at }) => effects.some((effect) => effect.at.call === at.call));
  // What follows a call that a fault spoilt is the activity's own retry.
  const calls = alike.filter((_, index) => index === 0 || !wasSpoilt(alike[index - 1]!));
  const sent = calls.map(({ exchange }, index) => (distinct && exchange?.write?.content) || index);
  const runs = attempt.ran?.runs ?? 1;
  const rows = isOfRequests(own[0]?.basis)
    ? 0
    : own.filter(({ at }) => (at.nth ?? 1) <= Math.ceil(Math.max(1, calls.length) / runs)).length;
  return Math.max(
    1,
    own[0]?.basis === 'unseen' ? 1 : rows,
    Math.min(new Set(sent).size, Math.ceil(calls.length / runs)),
  );
}

/** A retry that looks first may be going on where a broken attempt stopped. */
function mayHaveResumed(attempts: Attempt[], effects: Effect[]): boolean {
  const contents = effects.map(({ basis, content }, index) => (isOfRequests(basis) && content) || index);
  return (
    new Set(contents).size === effects.length &&
    attempts.slice(0, -1).every(({ ran }) => ran?.result !== 'ok') &&
    attempts.length > 1 &&
    attempts.at(-1)!.calls.some((call) => !mayWrite(call) && !call.sent.logged)
  );
}

function observed(journal: Journal, activity: string, operations: Operation[]): Excess[] {
  const { baseline, steps, outcome } = accountOf(journal);
  const faulted = journal.plan.faults.length > 0;
  const usual = (faulted && baseline?.things?.[activity]) || {};
  const judged = (effects: Effect[]): Effect[] =>
    effects.filter((effect) => !effect.resets && !isNamed(journal.idempotent, effect));

  const repeats = requestsOf(journal, operations).flatMap((request) => {
    if (!mayHaveRepeated(request)) return [];
    const attempts = request.flatMap((each) => each.attempts);
    return [...byThing(judged(effectsOf(request)))].flatMap(([thing, effects]) => {
      const known = usual[thing]?.each;
      if (known === undefined && request.some(ranInCrowd) && effects[0].basis !== 'unseen') return [];
      const once = (): number => Math.max(...attempts.map((attempt) => perRun(attempt, effects, faulted)));
      // A number in a row that the activity has itself just inserted.
      const isStray = known === undefined && effects.every(({ doubt }) => doubt === 'repeat');
      const expected = effects[0].basis === 'unseen' ? 1 : isStray ? 0 : (known ?? once());
      // What a clean trial can do without, such as a token that a worker keeps, may be no effect at all.
      const mayBeRight = usual[thing] ? usual[thing].least === 0 : mayHaveResumed(attempts, effects);
      const sure = boundsOf(effects).least > expected && !mayBeRight;
      return effects.length > expected ? { activity, expected, effects, sure } : [];
    });
  });

  const step = steps.get(activity);
  // With no compensation to run, a rollback may rightly take a step again, as when it sets an order's status.
  const isBound = step && (step.undos.length > 0 || outcome === 'completed') && operations.length > 1;
  const totals = [...byThing(judged(isBound ? step.made : []))].flatMap(([thing, made]) =>
    usual[thing]
      ? beyondSchedulings(
          journal,
          step!,
          usual[thing].most,
          made,
          judged(step!.standing).filter((each) => each.thing === thing),
        )
      : [],
  );
  return [...repeats, ...totals].map((each) => ({
    ...each,
    sure: each.sure && each.effects[0].basis !== 'unseen',
  }));
}

export const excessIn = perJournal((journal): Excess[] => {
  const { steps, byActivity } = accountOf(journal);
  return [
    ...[...steps.values()].flatMap((step) => (step.basis === 'ledger' ? inLedger(journal, step) : [])),
    ...[...byActivity].flatMap(([activity, own]) =>
      isInLedger(journal, activity) ? [] : observed(journal, activity, own),
    ),
  ];
});
