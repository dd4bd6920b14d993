import type { ExperimentResult, SagaSample } from '../../core/experiment.js';
import { plural } from '../../core/printable.js';
import { measureRows } from '../measures.js';
import { markup, table, type Markup } from './markup.js';

const [LEFT, RIGHT, TOP, BOTTOM] = [64, 540, 24, 200];
const MOST_DOTS = 2000;

/** The next round number above it. */
function ceiling(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return (Math.floor(value / unit) + 1) * unit;
}

function plot(
  { sagas, periods, durationMs }: ExperimentResult,
  title: string,
  valueOf: (saga: SagaSample) => number,
): Markup {
  const most = ceiling(sagas.reduce((highest, saga) => Math.max(highest, valueOf(saga)), 0));
  const x = (ms: number): number => Math.round(LEFT + (RIGHT - LEFT) * Math.min(1, ms / durationMs));
  const y = (value: number): number => Math.round(BOTTOM - ((BOTTOM - TOP) * value) / most);
  const shades = periods.map(
    ({ fromMs, toMs = durationMs }, index) =>
      fromMs !== undefined &&
      markup`<rect class="period" x="${x(fromMs)}" y="${TOP}" width="${x(toMs) - x(fromMs)}" height="${BOTTOM - TOP}"/><text x="${x(fromMs) + 4}" y="${TOP + 14 * (index + 1)}">fault ${index + 1}</text>`,
  );
  const axes = [0, 0.5, 1].map(
    (part) =>
      markup`<path class="grid" d="M${LEFT} ${y(part * most)}H${RIGHT}"/><text x="${LEFT - 6}" y="${y(part * most) + 4}" text-anchor="end">${(part * most).toLocaleString('en')}</text><text x="${x(part * durationMs)}" y="${BOTTOM + 18}" text-anchor="middle">${((part * durationMs) / 1000).toFixed(1)} s</text>`,
  );
  const dots = sagas
    .filter((_, index) => index % Math.ceil(sagas.length / MOST_DOTS) === 0)
    .map((saga) =>
      saga.outcome === 'completed'
        ? markup`<circle cx="${x(saga.endMs)}" cy="${y(valueOf(saga))}" r="3"/>`
        : markup`<path class="cross" d="M${x(saga.endMs) - 4} ${y(valueOf(saga)) - 4}l8 8m0 -8l-8 8"/>`,
    );
  return markup`<svg viewBox="0 0 570 226" role="img" aria-label="${title}"><text x="${LEFT}" y="14">${title}</text>${shades}${axes}${dots}</svg>`;
}

export function experimentSection(experiment: ExperimentResult): Markup {
  const { id, verdict, reason, sagas, periods } = experiment;
  const rows = measureRows(experiment).map(
    ({ label, value, limit, missed }) =>
      markup`<tr><th scope="row">${label}</th><td>${value}</td><td>${limit} ${missed && markup`<span class="failure"><b>✗</b> missed</span>`}</td></tr>`,
  );
  return markup`<article><h3>${id}: ${plural(sagas.length, 'saga')}, ${verdict}${reason && `: ${reason}`}</h3>
<ol>${periods.map(({ fault, fired }) => markup`<li>${fault}: hit ${plural(fired, 'call')}</li>`)}</ol>
${table(`Measures of ${id}`, ['measure', 'value', 'threshold'], rows)}
${plot(experiment, "Each saga's duration in ms, by when it ended", ({ startMs, endMs }) => endMs - startMs)}
${plot(experiment, "Each saga's tokens, by when it ended", ({ tokens }) => tokens)}
<p class="note">● completed, × any other outcome. The faults' periods are shaded.</p></article>`;
}
