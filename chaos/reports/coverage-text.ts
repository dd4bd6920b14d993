// What a run did and did not check, in sentences.
import { groupBy } from '../core/group-by.js';
import { inWords, plural, printable } from '../core/printable.js';
import { cutBy, type Level, type Report, type SuiteCoverage } from '../core/report.js';
import { allUndos } from '../core/steps.js';

/** How the run falls short of a whole search, as in `narrowed by --grep, and cut short by --max-time`. */
export function shortfall(report: Report): string | undefined {
  const [narrowing, cut] = [report.narrowedBy, cutBy(report)];
  const chosen = narrowing?.includes('replay')
    ? 'only a replay'
    : narrowing && `narrowed by ${inWords(narrowing)}`;
  return [chosen, cut && `cut short by ${cut}`].filter(Boolean).join(', and ') || undefined;
}

function levelLine(level: Level, report: Report): string {
  const rest = [
    [level.covered ?? 0, 'covered by other trials'],
    [level.containsFailing, 'skipped as they contain a failing plan'],
    [level.cannotFire, 'skipped as they cannot fire'],
    [level.filtered, 'left out by --grep or --shard'],
    [level.notRun, `cut off by ${cutBy(report) ?? 'the end of the run'}`],
  ] as const;
  const parts = rest.flatMap(([count, why]) => (count > 0 ? `${count.toLocaleString('en')} ${why}` : []));
  const ran = `ran ${level.ran.toLocaleString('en')} of ${plural(level.plans, 'plan')}`;
  return `${level.name[0]!.toUpperCase()}${level.name.slice(1)}: ${[ran, ...parts].join('; ')}.`;
}

const listed = (title: string, names: string[], separator = ', '): string[] =>
  names.length > 0 ? [`${title}: ${printable(names.join(separator))}.`] : [];

function engineLine({ name }: SuiteCoverage, { trials }: Report): string[] {
  const own = trials.filter(({ suite }) => suite === name);
  const simulated = own.filter(({ engine }) => engine === 'simulated').length;
  const real = (own.length - simulated).toLocaleString('en');
  return simulated > 0
    ? [`Engines: ${plural(simulated, 'trial')} ran in the simulator, and ${real} on Temporal.`]
    : [];
}

function coverLine({ levels }: SuiteCoverage): string[] {
  const shared = levels.reduce((sum, level) => sum + (level.shared ?? 0), 0);
  const sharing = shared > 0 ? `${plural(shared, 'trial')} had the faults of several plans. ` : '';
  return levels.some(({ covered }) => covered)
    ? [`${sharing}With --exhaustive, each covered plan gets a trial of its own.`]
    : [];
}

/** Only the kinds that could land at some point of the saga, and that the reader can have tried. */
function unusedKindLines(
  { unusedFaultKinds, applicableFaultKinds = {} }: SuiteCoverage,
  report: Report,
): string[] {
  // Whoever narrows a search has chosen to leave faults out.
  if (report.narrowedBy) return [];
  const unused = (state: string): string[] =>
    unusedFaultKinds.filter((kind) => applicableFaultKinds[kind] === state);
  return [
    ...listed('Kinds of fault that apply, but were not injected', unused('on')),
    ...listed(
      "Kinds of fault that apply, but are off until the suite's `faults` turns them on",
      unused('off'),
    ),
  ];
}

export function coverageLines(suite: SuiteCoverage, report: Report): string[] {
  const cutOff = suite.levels.reduce((sum, { notRun }) => sum + notRun, 0);
  const partial = suite.levels.slice(0, -1).some(({ notRun, filtered }) => notRun + filtered > 0);
  const unchecked = [...groupBy(suite.invariants.notChecked, ({ why }) => why)].map(
    ([why, same]) => `${same.map(({ name }) => name).join(', ')} (${why})`,
  );
  return [
    ...suite.levels.map((level) => levelLine(level, report)),
    ...coverLine(suite),
    ...engineLine(suite, report),
    ...(partial ? ['Deeper plans come from trials that ran, so a full run has more of them.'] : []),
    ...(cutOff > 0 && cutBy(report)?.startsWith('--')
      ? [`Without ${report.stoppedBy}, a run adds at least ${plural(cutOff, 'plan')}.`]
      : []),
    ...listed(
      suite.judgedFrom === 'effects'
        ? 'Invariants checked'
        : 'Invariants checked from the writes that were seen, as the suite reads no effects',
      suite.invariants.checked,
    ),
    ...listed('Invariants not checked', unchecked, '; '),
    ...unusedKindLines(suite, report),
    ...listed('Compensations that never ran', suite.compensationsNeverRun),
    ...suite.notes.map(printable),
  ];
}

/** What was and was not checked, and how far the run went. */
export function checkedLines(suite: SuiteCoverage, report: Report): string[] {
  const trials = report.trials.filter((trial) => trial.suite === suite.name);
  if (trials.length === 0) return ['Nothing was checked, as no trial ran.', ...suite.notes.map(printable)];
  // An experiment keeps few of its trials, so those do not show what it faulted.
  if (trials.some(({ experiment }) => experiment !== undefined))
    return coverageLines({ ...suite, unusedFaultKinds: [], compensationsNeverRun: [] }, report);
  const searched = suite.levels.length > 0;
  const scope = searched ? [] : [`This was not a whole search: only ${plural(trials.length, 'trial')} ran.`];
  if (report.replayed)
    return [
      ...scope,
      ...coverageLines({ ...suite, unusedFaultKinds: [], compensationsNeverRun: [] }, report),
    ];

  const hit = new Set(
    trials.flatMap(({ plan, faults }) =>
      plan.faults.flatMap(({ at }, index) => (faults[index]?.fired && !at.event ? at.activity : [])),
    ),
  );
  const declared = new Set([...Object.keys(suite.steps), ...suite.reads, ...allUndos(suite.steps)]);
  const spared = [...declared].filter((activity) => !hit.has(activity));
  const { notes } = suite;
  return [
    ...scope,
    ...coverageLines({ ...suite, notes: [] }, report),
    ...listed('Activities that no fault hit', spared),
    ...notes.map(printable),
  ];
}
