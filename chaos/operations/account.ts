import type { Baseline } from '../core/baseline.js';
import { groupBy } from '../core/group-by.js';
import { entriesOf, perJournal, type Journal } from '../core/journal.js';
import { allUndos } from '../core/steps.js';
import { fitToChange } from './changed-world.js';
import { addEffects, isInLedger, keepsSagaRecord } from './effects.js';
import { callsOf, effectsOf, ranWell, type Operation, type Strike } from './operation.js';
import { fitBaseline, ranAgain, timersIn } from './other-way.js';
import { inferOutcome, turnedAt } from './outcome.js';
import { readOperations, strikesIn } from './read-operations.js';
import { ledgerStep, observedStep, type Step } from './steps.js';
import { mayWrite } from './wire-effects.js';

/** What a trial's activities did to the world. Invariants, stories and reports all take that from here. */
export interface Account {
  /** In the order that they began. */
  operations: Operation[];
  byActivity: Map<string, Operation[]>;
  faults: Strike[];
  /** The suite's steps, and any other activity that writes on the saga's way forward. */
  steps: Map<string, Step>;
  /** The activities that the suite does not list, and that ran only once the saga had turned back. */
  reactions: string[];
  /** The operations at which the saga turned back with no fault on them. */
  turned: Operation[];
  /** As the saga reported it or, if the suite cannot tell, as its operations show. */
  outcome: string;
  /** The clean trials, less the steps in `bypassed`. */
  baseline?: Baseline;
  /** The steps that the order of events led the saga past. */
  bypassed: string[];
  /** The workflow was given a reason to go another way than with no fault, and so may have chosen to. */
  hadChoice: boolean;
}

function writes({ baseline }: Journal, activity: string, own: Operation[]): boolean {
  const known = [...effectsOf(own), ...Object.values(baseline?.things?.[activity] ?? {})];
  return known.some(({ basis }) => basis !== 'unseen');
}

function reactionsIn(
  journal: Journal,
  operations: Operation[],
  byActivity: Map<string, Operation[]>,
): string[] {
  const { steps, reads = [], baseline, outcome } = journal;
  const known = new Set([...Object.keys(steps), ...allUndos(steps), ...reads]);
  const failed = operations.find(({ workflowSaw }) => workflowSaw !== 'value');
  const isReaction = ({ activity, place }: Operation): boolean =>
    baseline?.outcome === 'completed'
      ? !baseline.schedulings?.[activity]
      : failed !== undefined && place > failed.place;
  if (outcome === 'completed' && !journal.unclaimed) return [];
  const mayUndo = (own: Operation[]): boolean =>
    effectsOf(own).length > 0 ||
    callsOf(own).some(mayWrite) ||
    (callsOf(own).length === 0 && own.some(ranWell));
  return [...byActivity].flatMap(([activity, own]) =>
    !known.has(activity) && isReaction(own[0]!) && !keepsSagaRecord(own) && mayUndo(own) ? activity : [],
  );
}

function stepsIn(
  journal: Journal,
  byActivity: Map<string, Operation[]>,
  reactions: string[],
): Map<string, Step> {
  const { steps, reads = [], effects = [], baseline } = journal;
  const others = new Set([...allUndos(steps), ...reads, ...reactions]);
  const unlisted = [...new Set([...byActivity.keys(), ...(baseline?.done ?? [])])].filter(
    (name) =>
      !others.has(name) && (isInLedger(journal, name) || writes(journal, name, byActivity.get(name) ?? [])),
  );
  const names = new Set([...Object.keys(steps), ...effects.map(({ step }) => step), ...unlisted]);
  const again = ranAgain(journal);
  return new Map(
    [...names].map((name) => [
      name,
      isInLedger(journal, name)
        ? ledgerStep(journal, name, byActivity.get(name) ?? [])
        : observedStep(journal, name, byActivity, again),
    ]),
  );
}

/** A service may answer a refusal with 200, so only the suite can say whether such a step had its effect. */
function doubtRefusals(journal: Journal, steps: Map<string, Step>, turned: Operation[]): void {
  const usually = journal.baseline?.turnedAt ?? [];
  for (const step of steps.values()) {
    const last = step.operations.at(-1);
    if (step.basis === 'ledger' || !last || !(turned.includes(last) || usually.includes(step.name))) continue;
    const isDeclined = ({ at }: { at: Operation['at'] }): boolean => at.occurrence === last.at.occurrence;
    step.standing = journal.declines?.includes(step.name)
      ? step.standing.filter((effect) => !isDeclined(effect))
      : step.standing.map((effect) => (isDeclined(effect) ? { ...effect, doubt: 'declined' } : effect));
  }
}

function accountFor(journal: Journal): Account {
  const faults = strikesIn(journal);
  const operations = readOperations(journal, faults);
  const byActivity = groupBy(operations, ({ activity }) => activity);
  addEffects(journal, byActivity);
  const reactions = reactionsIn(journal, operations, byActivity);
  const steps = stepsIn(journal, byActivity, reactions);

  const change = faults.find(({ kind }) => kind === 'world-change');
  const { baseline, bypassed } = change ? fitToChange(journal, steps, change) : fitBaseline(journal, steps);
  // A saga that has left nothing in effect has not completed, whichever way it went.
  const usual = baseline?.done.length === 0 ? journal.baseline : baseline;
  const isInferred = journal.unclaimed && journal.outcome === 'completed';
  const inferred = isInferred ? inferOutcome(journal, steps, byActivity, usual) : journal.outcome;
  // An entity that has not done all its work claims no rollback.
  const outcome = journal.open && inferred === 'compensated' ? 'failed' : inferred;
  const turned = outcome === 'completed' ? [] : turnedAt(journal, operations, faults);
  doubtRefusals(journal, steps, turned);

  const hadChoice =
    journal.isSecond === true ||
    operations.some(({ workflowSaw }) => workflowSaw !== 'value') ||
    faults.some(({ decisive, reorders, repeats, at }) => decisive || reorders || repeats || at.event) ||
    timersIn(journal) !== (journal.baseline?.timers ?? 0) ||
    entriesOf(journal, 'exchange').some(({ model }) => model);
  return { operations, byActivity, faults, steps, reactions, turned, outcome, baseline, bypassed, hadChoice };
}

export const accountOf = perJournal(accountFor);

export function roleOf(journal: Journal, activity: string): 'step' | 'compensation' | 'read' | 'other' {
  const { steps, reactions } = accountOf(journal);
  if (steps.has(activity)) return 'step';
  if (allUndos(journal.steps).includes(activity) || reactions.includes(activity)) return 'compensation';
  return journal.reads?.includes(activity) ? 'read' : 'other';
}
