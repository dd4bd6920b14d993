import type { Entry, Journal } from '../core/journal.js';
import type { Point } from '../core/plan.js';
import type { SuiteCoverage } from '../core/report.js';
import { activitiesIn } from '../core/steps.js';
import type { Trial } from '../core/trial.js';
import { FAULT_KINDS, isOn } from '../faults/kinds.js';
import { placesOf } from '../search/places.js';

/** One kind of fault at one point. A kind that does not apply there has no cell. */
export interface Cell {
  /** The suite does not have this kind tried here. */
  off: boolean;
  fired: Trial[];
  /** It was in their plans, but its symptom was not seen. */
  missed: Trial[];
}

/** A point, whatever the attempt and the input. */
export interface PointRow {
  name: string;
  type: 'activity' | 'call' | 'event';
  activity: string;
  /** Some trial came to it. */
  reached: boolean;
  cells: Map<string, Cell>;
}

/** The same for entries that offer the same faults. */
function signature(entry: Entry): string | undefined {
  if (!('at' in entry)) return undefined;
  const { event, activity, call, attempt } = entry.at;
  if (entry.type === 'offer') return `${entry.kind} ${activity} ${call}`;
  const traits = entry.type === 'exchange' ? entry.fits : entry.type === 'attempt-ran' ? entry.result : '';
  return `${entry.type} ${event} ${activity} ${call} ${attempt > 1} ${String(traits)}`;
}

/** Where a suite's faults can land, going by its journals, and where they did. */
export class PointCoverage {
  private readonly points = new Map<string, PointRow>();
  private readonly seen = new Set<string | undefined>([undefined]);

  constructor(private readonly suite: SuiteCoverage) {}

  /** Adds the points that a trial came to. Most trials come to no new one, and are quickly passed over with `false`. */
  see(journal: Journal): boolean {
    const before = this.seen.size;
    for (const entry of journal.entries) this.seen.add(signature(entry));
    if (this.seen.size === before) return false;

    // Without its faults, every place of a journal counts as still open.
    const entries = journal.entries.filter(({ type }) => type !== 'fault-struck');
    const { faultSwitches } = this.suite;
    for (const place of placesOf({ ...journal, entries })) {
      const row = this.rowAt(place.at);
      row.reached = true;
      for (const kind of FAULT_KINDS.filter(({ variants }) => variants(place).length > 0)) {
        // An earlier version did not save which kinds were off.
        const on = !faultSwitches || isOn(kind, place, faultSwitches);
        this.cellAt(row, kind.name).off &&= !on;
      }
    }
    return true;
  }

  /** The kinds that apply at any of the points. */
  kinds(): Map<string, 'on' | 'off'> {
    const kinds = new Map<string, 'on' | 'off'>();
    for (const { cells } of this.points.values())
      for (const [kind, { off }] of cells) if (kinds.get(kind) !== 'on') kinds.set(kind, off ? 'off' : 'on');
    return kinds;
  }

  /** A trial counts under its last fault, or each of those that shared it, since its earlier ones only set the scene. */
  rows(trials: Trial[]): PointRow[] {
    const earlier = new Map<Cell, Trial[]>();
    for (const trial of trials) {
      const last = trial.faults.findLastIndex(({ fired }) => fired || trial.verdict !== 'violated');
      for (const [index, { kind, at }] of trial.plan.faults.entries()) {
        const row = this.rowAt(at);
        const cell = this.cellAt(row, kind);
        const fired = trial.faults[index]?.fired ?? false;
        row.reached ||= fired;
        if (!fired) cell.missed.push(trial);
        else if (index <= last && index > last - (trial.shared ?? 1)) cell.fired.push(trial);
        else if (!earlier.get(cell)?.push(trial)) earlier.set(cell, [trial]);
      }
    }
    for (const [cell, others] of earlier) if (cell.fired.length === 0) cell.fired = [...new Set(others)];

    const { steps, reads } = this.suite;
    for (const activity of [...activitiesIn(steps), ...reads]) if (activity) this.rowAt({ activity });
    return [...this.points.values()];
  }

  private rowAt({ event, activity, call }: Pick<Point, 'event' | 'activity' | 'call'>): PointRow {
    const type = event ? 'event' : call === undefined ? 'activity' : 'call';
    const name = { event: `${event} ${activity}`, activity, call: `${activity} > ${call}` }[type];
    const key = `${type} ${name}`;
    if (!this.points.has(key))
      this.points.set(key, { name, type, activity, reached: false, cells: new Map() });
    return this.points.get(key)!;
  }

  private cellAt({ cells }: PointRow, kind: string): Cell {
    if (!cells.has(kind)) cells.set(kind, { off: true, fired: [], missed: [] });
    return cells.get(kind)!;
  }
}
