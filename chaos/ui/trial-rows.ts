// What `ui` says of the trial that it opens. `saved` is the one that the user named, and `shown` the one with a history.
import { describePlan } from '../core/plan.js';
import { plural } from '../core/printable.js';
import type { Trial } from '../core/trial.js';
import type { FoundSaga } from '../run/find-saga.js';

export type Row = [label: string, text: string];

function verdictRows({ violations, doubts = [] }: Trial): Row[] {
  return [
    ...violations.map(({ invariant, message }): Row => ['breaks', `${invariant}: ${message}`]),
    ...doubts.map(({ invariant, seen }): Row => ['unproven', `${invariant}: ${seen}`]),
  ];
}

export function trialRows(saved: Trial, shown: Trial): Row[] {
  const plan = describePlan(saved.plan).map((fault): Row => ['plan', fault]);
  if (saved === shown) return [['trial', `${saved.id}: ${saved.verdict}`], ...plan, ...verdictRows(saved)];
  const then =
    saved.tries > 0 ? `${saved.verdict} in the saved run` : 'covered by other trials in the saved run';
  return [
    ['trial', `${saved.id}: ${then}`],
    ...plan,
    ...verdictRows(saved),
    ['today', `${shown.verdict} on today's code, and that is the workflow which is shown`],
    ...verdictRows(shown),
  ];
}

/** Temporal UI lists only what ran on the one server whose database it has. */
export function violatedRows(url: string, saved: FoundSaga, shown: FoundSaga): Row[] {
  if (saved !== shown) return [['', "Temporal UI has only this replay, and none of the saved run's trials."]];
  const violated = saved.report.trials.filter(({ verdict }) => verdict === 'violated');
  const real = violated.filter(({ engine }) => engine !== 'simulated');
  const listed = real.filter(({ namespace }) => namespace === saved.found.namespace).length;
  const others = [
    violated.length > real.length && `${violated.length - real.length} ran in the simulator`,
    real.length > listed && `${real.length - listed} ran on another server`,
  ].filter(Boolean);
  const rest =
    `That list has ${listed} of the run's ${plural(violated.length, 'violated trial')}, as ${others.join(' and ')}. ` +
    'report.html has them all, and ui opens any of them by its id.';
  return [['violated', url], ...(others.length > 0 ? [['', rest] satisfies Row] : [])];
}
