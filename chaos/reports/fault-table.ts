import { isMessage } from '../core/plan.js';
import { printable } from '../core/printable.js';
import type { SuiteCoverage } from '../core/report.js';
import { allUndos } from '../core/steps.js';
import { ownFaults, type Trial } from '../core/trial.js';
import { FAULT_KINDS } from '../faults/kinds.js';

const [EVENTS, MESSAGES] = ['(events)', '(messages)'];

/** Fault kind by step. A trial counts under the faults that it was there to try. */
export function faultTable({ steps, reads }: SuiteCoverage, trials: Trial[]): string[] {
  const undos = allUndos(steps);
  const declared = [...Object.keys(steps), ...reads, ...undos];
  const clean = new Map(
    trials.flatMap(({ plan, compensations }) => (plan.faults.length ? [] : [[plan.input, compensations]])),
  );
  const faulted = trials.flatMap((trial) =>
    ownFaults(trial).map(({ kind, at }) => ({
      trial,
      kind,
      column: isMessage(at) ? MESSAGES : at.event ? EVENTS : at.activity,
    })),
  );
  if (faulted.length === 0) return [];
  const letter = (undo: string): string => (undos.indexOf(undo) + 10).toString(36);

  function cell(kind: string, column: string): string {
    const here = faulted.flatMap((each) => (each.kind === kind && each.column === column ? each.trial : []));
    if (here.length === 0) return '.';
    const caused = here.flatMap(({ plan, compensations }) =>
      compensations.filter((undo) => !clean.get(plan.input)?.includes(undo)),
    );
    const marks = [
      here.some(({ verdict }) => verdict === 'violated') && '!',
      here.some(({ verdict }) => verdict === 'inconclusive') && '?',
      here.some(({ verdict }) => verdict === 'unproven') && '~',
    ];
    return `${here.length}${marks.filter(Boolean).join('')} ${[...new Set(caused.map(letter))].sort().reverse().join('')}`;
  }

  const used = new Set(faulted.map(({ column }) => column));
  const known = [...declared, MESSAGES, EVENTS].filter((column) => used.has(column));
  const columns = [...new Set([...known, ...[...used].sort()])];
  const kinds = FAULT_KINDS.map(({ name }) => name).filter((kind) =>
    faulted.some((each) => each.kind === kind),
  );
  const rows = [
    ['', ...columns.map(printable)],
    ...kinds.map((kind) => [kind, ...columns.map((column) => cell(kind, column))]),
  ];
  const widths = rows[0]!.map((_, index) => Math.max(...rows.map((row) => row[index]!.length)));
  const times = (undo: string): number =>
    trials.filter(({ compensations }) => compensations.includes(undo)).length;
  return [
    ...rows.map((row) =>
      row
        .map((text, index) => text.padEnd(widths[index]!))
        .join('  ')
        .trimEnd(),
    ),
    '',
    'A cell: its trials (! violated, ? inconclusive, ~ unproven), and the compensations that their faults set off.',
    ...(undos.length > 0
      ? [undos.map((undo) => `${letter(undo)} = ${printable(undo)} (ran in ${times(undo)})`).join(', ')]
      : []),
  ];
}
