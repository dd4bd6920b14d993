import { groupBy } from '../../core/group-by.js';
import { plural } from '../../core/printable.js';
import type { Report, SuiteCoverage } from '../../core/report.js';
import { FAULT_KINDS } from '../../faults/kinds.js';
import { checkedLines } from '../coverage-text.js';
import type { Cell, PointRow } from '../point-coverage.js';
import { listLink } from './links.js';
import { markup, table, type Markup } from './markup.js';
import type { Terms } from './terms.js';
import type { TrialSets } from './trial-list.js';

const TABLES: Record<PointRow['type'], string> = { activity: 'Activities', call: 'Calls', event: 'Events' };

/** A cell's states, each with the legend's example and meaning. */
const STATES = {
  held: ['2', 'the fault fired in 2 trials, and both passed'],
  broke: ['✗1', 'it fired, and 1 trial broke an invariant'],
  undecided: ['?1', 'it fired, and 1 trial could not be judged'],
  unproven: ['~1', 'it fired, and 1 trial is unproven'],
  missed: ['0', 'tried, but it did not fire'],
  untried: ['○', 'not tried'],
  off: ['off', 'not tried, because it is not turned on for this suite'],
  none: ['–', 'does not apply'],
};

function legend(used: Set<string>): Markup {
  const keys = Object.entries(STATES).map(
    ([state, [sign, meaning]]) =>
      used.has(state) &&
      markup`<span class="about-${state}"><i class="cell ${state}">${sign}</i>${meaning}</span>`,
  );
  return markup`<p class="legend note">${keys}</p>`;
}

function stateOf(cell?: Cell): [state: keyof typeof STATES, sign: string, meaning: string] {
  const plain = (state: keyof typeof STATES): ReturnType<typeof stateOf> => [
    state,
    STATES[state][0]!,
    STATES[state][1]!,
  ];
  if (!cell) return plain('none');
  const { fired, missed, off } = cell;
  if (fired.length === 0) return plain(missed.length > 0 ? 'missed' : off ? 'off' : 'untried');
  const count = (verdict: string): number => fired.filter((trial) => trial.verdict === verdict).length;
  const said = (verdict: string): string =>
    `fired in ${plural(fired.length, 'trial')}, ${count(verdict)} ${verdict}`;
  if (count('violated') > 0) return ['broke', `✗${count('violated')}`, said('violated')];
  if (count('inconclusive') > 0) return ['undecided', `?${count('inconclusive')}`, said('inconclusive')];
  if (count('unproven') > 0) return ['unproven', `~${count('unproven')}`, said('unproven')];
  return ['held', `${fired.length}`, said('passed')];
}

const isFaulted = ({ cells }: PointRow): boolean => [...cells.values()].some(({ fired }) => fired.length > 0);

function matrix(
  suite: string,
  type: PointRow['type'],
  all: PointRow[],
  terms: Terms,
  sets: TrialSets,
): Markup | undefined {
  const title = TABLES[type];
  const points = [
    ...groupBy(
      all.filter((point) => point.type === type),
      ({ activity }) => activity,
    ).values(),
  ].flat();
  if (points.length === 0) return undefined;
  const states = new Set<string>();
  const used = new Set(points.flatMap(({ cells }) => [...cells.keys()]));
  const kinds = [...new Set([...FAULT_KINDS.map(({ name }) => name), ...used])].filter((kind) =>
    used.has(kind),
  );

  function cell(point: PointRow, kind: string): Markup {
    const own = point.cells.get(kind);
    // What applies at a point is known only once a trial has come to it.
    const [state, sign, meaning] = stateOf(
      point.reached ? own : { fired: [], missed: [], ...own, off: false },
    );
    states.add(state);
    const ids = (own?.fired.length ? own.fired : (own?.missed ?? [])).map(({ id }) => id);
    const link = ids.length > 0 && listLink({ only: sets.add(`${kind} at ${point.name} in ${suite}`, ids) });
    return markup`<td class="cell ${state}" data-kind="${kind}" title="${meaning}">${
      link
        ? markup`<a href="${link}" aria-label="${kind} at ${point.name}: ${meaning}">${sign}</a>`
        : markup`<span role="img" aria-label="${meaning}">${sign}</span>`
    }</td>`;
  }
  const rows = points.map((point) => {
    const inCalls =
      point.type === 'activity' &&
      all.some((each) => each.type === 'call' && each.activity === point.activity && isFaulted(each));
    const lack = inCalls ? 'only its calls' : point.reached ? 'not faulted' : 'never ran';
    const cells =
      point.reached || point.cells.size > 0
        ? kinds.map((kind) => cell(point, kind))
        : markup`<td class="unreached note" colspan="${kinds.length}">not tried: no trial came to it</td>`;
    return markup`<tr><th scope="row">${point.name}</th><td class="status">${isFaulted(point) ? 'faulted' : markup`<b>${lack}</b>`}</td>${cells}</tr>`;
  });
  const heads = [
    terms.button('word', 'point', 'Point'),
    'Status',
    ...kinds.map((kind) => terms.button('fault', kind)),
  ];
  return markup`<details open><summary>${title}: ${points.filter(isFaulted).length} of ${points.length} faulted</summary>${legend(states)}
${table(`${title} of ${suite}, by kind of fault`, heads, rows, 'matrix')}</details>`;
}

function invariantList(
  { invariants: { checked, notChecked }, judgedFrom }: SuiteCoverage,
  terms: Terms,
): Markup {
  const item = (name: string, mark: Markup): Markup =>
    markup`<dt>${name}</dt><dd>${mark} ${terms.meaning('invariant', name)}</dd>`;
  return markup`<details ${notChecked.length > 0 && 'open'}><summary>Invariants: ${checked.length} checked, ${notChecked.length} not checked</summary>
${judgedFrom === 'attempts' && markup`<p class="note">The suite has no effects function, so what the saga left was inferred from the writes that were seen.</p>`}
<dl>${checked.map((name) => item(name, markup`<span class="badge passed">checked</span>`))}
${notChecked.map(({ name, why }) => item(name, markup`<span class="badge">not checked: ${why}</span>`))}</dl></details>`;
}

/** `points` is empty for experiments, which try no plans. */
export function coverageCard(
  suite: SuiteCoverage,
  points: PointRow[],
  report: Report,
  terms: Terms,
  sets: TrialSets,
): Markup {
  const tables = (['activity', 'call', 'event'] as const).map((type) =>
    matrix(suite.name, type, points, terms, sets),
  );
  // The invariants are shown with their meanings instead.
  const rest = { ...suite, invariants: { checked: [], notChecked: [] } };
  const faulted = points.filter(isFaulted).length;
  return markup`<article class="card"><h3>${suite.name}</h3>
${points.length > 0 && markup`<p>A fault fired at <b>${faulted} of ${plural(points.length, 'point')}</b>. A point is a place where a fault can land. Only the points that some trial came to are known.</p>`}
<ul>${checkedLines(rest, report).map((line) => markup`<li>${line}</li>`)}</ul>
${invariantList(suite, terms)}${tables}</article>`;
}
