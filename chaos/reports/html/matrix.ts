import { pointId } from '../../core/plan.js';
import type { Trial } from '../../core/trial.js';
import { FAULT_KINDS } from '../../faults/kinds.js';
import { markup, table, type Markup } from './markup.js';

function cell(trials: Trial[] = []): Markup {
  const count = (verdict: string): number => trials.filter((trial) => trial.verdict === verdict).length;
  if (count('violated') > 0) return markup`<td class="failure">✗${count('violated')}/${trials.length}</td>`;
  if (count('inconclusive') > 0)
    return markup`<td class="fault">?${count('inconclusive')}/${trials.length}</td>`;
  return markup`<td>${trials.length > 0 && trials.length}</td>`;
}

/** Point by fault kind. A plan counts under its last fault, and a point's attempts count together. */
export function matrix(suite: string, trials: Trial[]): Markup | undefined {
  const points = new Map<string, { id: string; kinds: Map<string, Trial[]> }>();
  for (const trial of trials) {
    const fault = trial.plan.faults.at(-1);
    if (!fault) continue;
    const { event, activity, call } = fault.at;
    const name = event ? `${event} ${activity}` : [activity, call].filter(Boolean).join(' > ');
    const id = pointId({ event, activity, call, occurrence: 1, attempt: 1 });
    const { kinds } = points.get(name) ?? points.set(name, { id, kinds: new Map() }).get(name)!;
    if (!kinds.get(fault.kind)?.push(trial)) kinds.set(fault.kind, [trial]);
  }
  if (points.size === 0) return undefined;
  const columns = FAULT_KINDS.map(({ name }) => name).filter((kind) =>
    [...points.values()].some(({ kinds }) => kinds.has(kind)),
  );
  const rows = [...points]
    .sort(([a], [b]) => a.localeCompare(b, 'en'))
    .map(
      ([name, { id, kinds }]) =>
        markup`<tr><th scope="row"><a href="#trials" data-find="${`${suite}/ ${id.replaceAll(':', ' ')}`}">${name}</a></th>${columns.map((kind) => cell(kinds.get(kind)))}</tr>`,
    );
  return markup`${table(`Points and faults of ${suite}`, ['point', ...columns], rows, 'matrix')}
<p class="note">A cell counts its trials. ✗2/5: two of five were violated. ?1/5: one was inconclusive.</p>`;
}
