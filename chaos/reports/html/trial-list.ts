import { describePlan } from '../../core/plan.js';
import type { Trial } from '../../core/trial.js';
import { markup, table, type Markup } from './markup.js';
import type { TrialRow } from './page-data.js';
import type { Terms } from './terms.js';

const VERDICTS = ['violated', 'inconclusive', 'unproven', 'passed', 'skipped'];
const MOST_FAULTS = 3;

/** The table's order. */
export function worstFirst(trials: Trial[]): Trial[] {
  return trials.toSorted((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
}

/** Named sets of trials, to which a link can narrow the table. */
export class TrialSets {
  /** Each set's trials, by their places in the table. */
  readonly entries: [name: string, rows: number[]][] = [];
  private readonly places: Map<string, number>;

  constructor(trials: Trial[]) {
    this.places = new Map(trials.map(({ id }, index) => [id, index]));
  }

  /** Returns the name. */
  add(name: string, ids: string[]): string {
    this.entries.push([name, ids.flatMap((id) => this.places.get(id) ?? [])]);
    return name;
  }
}

export function trialRow(trial: Trial): TrialRow {
  const { id, verdict, outcome, plan, reason, violations, doubts = [], experiment } = trial;
  const faults = describePlan(plan).slice(0, plan.faults.length);
  return {
    id,
    verdict,
    outcome,
    faults: faults.slice(0, MOST_FAULTS).map((text, index) => [plan.faults[index]!.kind, text]),
    more: faults.length > MOST_FAULTS ? faults.length - MOST_FAULTS : undefined,
    invariant: violations[0]?.invariant,
    why: reason ?? violations[0]?.title ?? doubts[0]?.seen,
    experiment,
  };
}

/** The script fills it, a page at a time. */
export function trialList(terms: Terms): Markup {
  return markup`<div class="card"><div class="filter" role="search">
<label>Filter <input id="find" type="search" autocomplete="off" placeholder="step, fault, outcome…"></label>
<label>Verdict <select id="verdict" autocomplete="off"><option value="">any</option>${VERDICTS.map((verdict) => markup`<option>${verdict}</option>`)}</select></label>
<span class="pager"><output id="count"></output> <button id="previous">Previous</button> <button id="next">Next</button></span></div>
<p id="only" hidden></p><noscript><p>This table needs JavaScript. All trials are also in report.json.</p></noscript>
${table('Trials', [terms.button('word', 'trial', 'Trial'), 'Verdict', 'Outcome', 'Why'], [], 'stacked trials')}</div>`;
}
