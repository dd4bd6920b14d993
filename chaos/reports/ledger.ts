import { tally } from '../core/effects.js';
import type { Journal } from '../core/journal.js';
import { describeEffect } from './timeline.js';

export interface LedgerRow {
  name: string;
  expected: string;
  observed: string;
  differs: boolean;
}

function effectRows({ steps, effects, outcome, baseline }: Journal): LedgerRow[] {
  if (!effects) return [];
  return Object.keys(steps).map((name) => {
    const rows = effects.filter(({ step }) => step === name);
    const { done, undone } = tally(rows);
    const clean =
      baseline?.outcome === 'completed' ? baseline.done.filter((step) => step === name).length : undefined;
    const most = Math.max(1, clean ?? 0, new Set(rows.map(({ operation }) => operation)).size);
    const observed = rows.map(describeEffect).join(', then ') || 'no effect';

    if (
      steps[name] === null ||
      outcome === 'needs-attention' ||
      outcome === 'unfinished' ||
      (outcome === 'completed' && clean === undefined)
    )
      return { name, observed, expected: `at most ${most} done`, differs: done > most || undone > done };
    if (outcome === 'completed')
      return { name, observed, expected: `${clean} done`, differs: done !== clean || undone > 0 };
    const late = done > 0 && rows.at(-1)!.type === 'done';
    return {
      name,
      observed,
      expected: `no effect, or ${most} done and then undone`,
      differs: done > most || done !== undone || late,
    };
  });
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

/** What the ledgers hold, beside what the saga's outcome calls for. A guide for the eye: the invariants judge. */
export function ledgerRows(journal: Journal): LedgerRow[] {
  return [...effectRows(journal), ...eventRows(journal)];
}
