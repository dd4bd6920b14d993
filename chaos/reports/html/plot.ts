import type { ExperimentResult, SagaSample } from '../../core/experiment.js';
import { milestones, seconds } from '../measures.js';
import { trialLink } from './links.js';
import { markup, type Markup } from './markup.js';

const HEIGHT = 170;
const ROW = 16;
const MOST_DOTS = 1000;

/** The next round number above it. */
function ceiling(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return (Math.floor(value / unit) + 1) * unit;
}

function sample(sagas: SagaSample[]): SagaSample[] {
  return sagas.filter((_, index) => index % Math.ceil(sagas.length / MOST_DOTS) === 0);
}

/** A value of each saga, by when it ended. Widths are percentages, so its text keeps its size on any screen. */
export function plot(
  experiment: ExperimentResult,
  title: string,
  valueOf: (saga: SagaSample) => number,
): Markup {
  const { sagas, periods, durationMs } = experiment;
  const marks = milestones(experiment).flatMap(({ ms, ...rest }) =>
    ms === undefined ? [] : { ms, ...rest },
  );
  // Each mark's label has a row of its own above the plot, so that none can cover another.
  const top = ROW * marks.length + 10;
  const bottom = top + HEIGHT;
  const most = ceiling(sagas.reduce((highest, saga) => Math.max(highest, valueOf(saga)), 0));
  const share = (ms: number): number => 100 * Math.min(1, ms / durationMs);
  const x = (ms: number): string => `${share(ms).toFixed(2)}%`;
  const y = (value: number): number => Math.round(bottom - (HEIGHT * value) / most);

  const shades = periods.map(
    ({ fromMs = Infinity, toMs = durationMs }) =>
      fromMs < durationMs &&
      markup`<rect class="period" x="${x(fromMs)}" y="${top}" width="${x(Math.min(toMs, durationMs) - fromMs)}" height="${HEIGHT}"/>`,
  );
  const axes = (['start', 'middle', 'end'] as const).map((anchor, index) => {
    const [value, ms] = [(index * most) / 2, (index * durationMs) / 2];
    return markup`<line class="grid" x2="100%" y1="${y(value)}" y2="${y(value)}"/><text x="-8" y="${y(value) + 4}" text-anchor="end">${value.toLocaleString('en', { notation: 'compact' })}</text><text x="${x(ms)}" y="${bottom + 18}" text-anchor="${anchor}">${seconds(ms)}</text>`;
  });
  const lines = marks.map(
    ({ kind, ms }, row) =>
      markup`<line class="milestone ${kind}" x1="${x(ms)}" x2="${x(ms)}" y1="${ROW * row + 2}" y2="${bottom}"/>`,
  );
  const labels = marks.map(({ label, ms }, row) => {
    const left = share(ms) > 45;
    return markup`<text class="label" x="${x(ms)}" dx="${left ? -5 : 5}" y="${ROW * row + 12}" text-anchor="${left ? 'end' : 'start'}">${label} ${seconds(ms)}</text>`;
  });
  const drawn = [true, false].flatMap((well) =>
    sample(sagas.filter(({ outcome }) => (outcome === 'completed') === well)),
  );
  const dots = drawn.map((saga) => {
    const [cx, cy] = [x(saga.endMs), y(valueOf(saga))];
    const dot =
      saga.outcome === 'completed'
        ? markup`<circle cx="${cx}" cy="${cy}" r="3.5"/>`
        : markup`<text class="cross" x="${cx}" y="${cy + 5}">✗</text>`;
    // The keyboard reaches the same trials through the table.
    return saga.trial ? markup`<a href="${trialLink(saga.trial)}" tabindex="-1">${dot}</a>` : dot;
  });
  const said = [title, ...marks.map(({ label, ms }) => `${label} at ${seconds(ms)}`)].join('; ');
  return markup`<figure><figcaption>${title}${drawn.length < sagas.length && ` (${drawn.length} of ${sagas.length} are drawn)`}</figcaption>
<svg class="plot" height="${bottom + 24}" role="img" aria-label="${said}">${shades}${axes}${lines}${labels}${dots}</svg></figure>`;
}
