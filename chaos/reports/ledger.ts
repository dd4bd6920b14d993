import type { Journal } from '../core/journal.js';
import { plural } from '../core/printable.js';
import { endStateOf } from '../invariants/end-state.js';
import { excessIn } from '../invariants/excess.js';
import { keptSteps } from '../invariants/required.js';
import { surplusIn } from '../invariants/surplus.js';
import { describeEffects } from '../invariants/wording.js';
import { accountOf } from '../operations/account.js';
import { effectsOf } from '../operations/operation.js';
import type { Step } from '../operations/steps.js';
import { describeEffect } from './effect-words.js';

export interface LedgerRow {
  name: string;
  expected: string;
  observed: string;
  differs: boolean;
}

function observedOf(journal: Journal, { name, basis, operations, standing, undone }: Step): string {
  if (basis === 'ledger')
    return (
      journal.effects!.flatMap((row) => (row.step === name ? describeEffect(row) : [])).join(', then ') ||
      'no effect'
    );
  const undoing = undone ? (standing.length > 0 ? '; undone in part' : '; undone') : '';
  return (describeEffects(effectsOf(operations)) || 'no effect') + undoing;
}

function expectedOf(journal: Journal, { name, basis, undos }: Step): string {
  const { baseline, outcome } = accountOf(journal);
  const clean = baseline?.outcome === 'completed' ? baseline : undefined;
  const things = Object.entries(clean?.things?.[name] ?? {});
  const count = clean?.done.filter((step) => step === name).length;
  const usual =
    basis === 'ledger' || things.length === 0
      ? `${count || 1} done`
      : things
          .map(([thing, { most }]) =>
            basis === 'unseen' ? plural(most, 'run') : `${thing} ${most === 1 ? 'once' : `${most} times`}`,
          )
          .join(', ');
  if (outcome === 'completed' && count !== undefined)
    return count > 0 ? usual : 'no effect, unless it is a fallback';
  const isDue =
    undos.length > 0 &&
    !['completed', 'needs-attention', 'unfinished'].includes(outcome) &&
    !endStateOf(journal).past;
  return isDue ? `no effect, or ${usual} and then undone` : `at most ${usual}`;
}

/** The steps that are not as the saga's outcome calls for. */
function stepsAmiss(journal: Journal): Step[] {
  const { outcome, steps } = accountOf(journal);
  const { present, missing, stranded, doubled, past } = endStateOf(journal);
  const lacking = missing.map(({ step }) => step);
  const left =
    outcome === 'completed' || past
      ? lacking
      : outcome === 'compensated' || lacking.length > 0
        ? present
        : [];
  return [
    ...(outcome === 'unfinished' ? [] : [...left, ...[...stranded, ...doubled].map(({ step }) => step)]),
    ...keptSteps(journal),
    ...[...steps.values()].filter(({ late, overdrawn }) => late || overdrawn),
    ...surplusIn(journal).flatMap(({ step, form }) => (form === 'count' ? step : [])),
  ];
}

function effectRows(journal: Journal): LedgerRow[] {
  const { steps } = accountOf(journal);
  const amiss = stepsAmiss(journal);
  const excess = excessIn(journal).filter(({ sure }) => sure);
  const rows = [...steps.values()].map((step) => ({
    name: step.name,
    expected: expectedOf(journal, step),
    observed: observedOf(journal, step),
    // A ledger has a compensation's rows under its step.
    differs:
      amiss.includes(step) ||
      excess.some(
        ({ activity }) =>
          activity === step.name || (step.basis === 'ledger' && step.undos.includes(activity)),
      ),
  }));
  const others = excess.flatMap(({ activity, expected, effects }) =>
    steps.has(activity) || effects[0]!.basis === 'ledger'
      ? []
      : {
          name: activity,
          expected: `at most ${plural(expected, 'effect')}`,
          observed: describeEffects(effects),
          differs: true,
        },
  );
  return [...rows, ...others];
}

function eventRows({ events = [] }: Journal): LedgerRow[] {
  return events.map(({ consumer, committed, applied, sequences = [] }) => ({
    name: consumer ? `events at ${consumer}` : 'events',
    expected: committed.join(', ') || 'none',
    observed: applied.join(', ') || 'none',
    differs:
      [...committed].sort().join() !== [...applied].sort().join() ||
      sequences.some(
        (sequence) => applied.filter((name) => sequence.includes(name)).join() !== sequence.join(),
      ),
  }));
}

/** What was left, beside what the saga's outcome calls for. */
export function ledgerRows(journal: Journal): LedgerRow[] {
  return [...effectRows(journal), ...eventRows(journal)];
}
