import { EFFECTS } from '../effect-words.js';
import type { Bar, Lane } from '../lanes.js';
import type { TrialDetail } from '../trial-detail.js';
import { markup, type Markup } from './markup.js';

const SIGNS: Record<Bar['state'], string> = { ok: '✓', failed: '✗', open: '…', late: 'late' };
const ROLES: Record<Lane['role'], string> = {
  step: 'step',
  compensation: '',
  read: 'only reads',
  other: '',
  events: '',
};

/** The shares of a lane's width, in percent, that a bar needs for a letter, and for its sign on a phone. */
const [LETTER, SIGN_FITS] = [0.9, 3.5];

function effectsOf({ effects }: Bar): string {
  const counted = [...new Set(effects)].map((type) => {
    const times = effects.filter((each) => each === type).length;
    return times > 1 ? `${EFFECTS[type]} ×${times}` : EFFECTS[type];
  });
  return counted.join(', ');
}

function describeBar(bar: Bar): string {
  if (bar.attempt === undefined) return bar.result;
  const subject =
    bar.state === 'late' ? 'a request' : `${bar.event ? `${bar.event}: ` : ''}attempt ${bar.attempt}`;
  return `${subject} ${bar.result}${bar.effects.length > 0 ? `, effects: ${effectsOf(bar)}` : ''}`;
}

/** Widths are percentages, so a lane fits any screen while its text keeps its size. */
function track(lane: Lane, faults: TrialDetail['faults'], percent: (place: number) => number): Markup {
  const x = (share: number): string => `${share.toFixed(2)}%`;
  const retried = lane.bars.some(({ attempt = 1 }) => attempt > 1);
  const bars = lane.bars.map((bar) => {
    const [from, to] = [percent(bar.from), percent(bar.to)];
    const text = (kind: string, y: number, words: string): Markup =>
      markup`<text class="${kind}" x="${x((from + to) / 2)}" y="${y}">${words}</text>`;
    const sign = SIGNS[bar.state];
    const words = bar.event ?? (retried && bar.state !== 'late' && `try ${bar.attempt}`);
    const labels =
      words && to - from >= LETTER * (words.length + 3)
        ? [text('wide', 29, `${sign} ${words}`), text('narrow', 29, sign)]
        : to - from >= SIGN_FITS / 2.5 && text(to - from >= SIGN_FITS ? '' : 'wide', 29, sign);
    const changed = bar.effects.some((type) => type === 'done' || type === 'undone');
    return markup`<g class="bar ${bar.state}"><title>${describeBar(bar)}</title><rect x="${x(from)}" y="15" width="${x(to - from)}" height="20" rx="4"/>${labels}${changed && markup`<rect class="effect" x="${x(from)}" y="37" width="${x(to - from)}" height="4" rx="2"/>`}</g>`;
  });
  // One name has room, on the far side of the lane's pins from the nearer edge.
  const alone = new Set(lane.faults.map(({ fault }) => fault)).size === 1;
  const left = percent(lane.faults[0]?.place ?? 0) > 45;
  const pins = lane.faults.map(({ place, fault }, index) => {
    const { kind = '', text = '' } = faults[fault] ?? {};
    const at = percent(place);
    const isLabelled = alone && (left ? index === 0 : index === lane.faults.length - 1 && at < 55);
    return markup`<g class="pin"><title>${text}</title><circle cx="${x(at)}" cy="8" r="7"/><text x="${x(at)}" y="11.5">${fault + 1}</text>${isLabelled && markup`<text class="${left ? 'before' : 'after'}" x="${x(at)}" dx="${left ? -11 : 11}" y="12">${kind}</text>`}</g>`;
  });
  const said = [
    ...lane.bars.map(describeBar),
    ...new Set(lane.faults.map(({ fault }) => `fault: ${faults[fault]?.kind}`)),
  ];
  return markup`<svg role="img" aria-label="${said.join('; ')}" height="43">${bars}${pins}</svg>`;
}

const LEGEND = markup`<p class="legend note"><span><i class="key ok"></i>attempt</span><span><i class="key undo"></i>compensation</span><span><i class="key failed"></i>failed attempt</span><span><i class="key pin"></i>injected fault</span><span><i class="key effect"></i>changed a service</span><span>Left to right in the order of events, not to scale.</span></p>`;

export function lanesView({ lanes, faults, violations, omitted }: TrialDetail): Markup {
  const places = lanes.flatMap((lane) => [
    ...lane.bars.map(({ to }) => to),
    ...lane.faults.map(({ place }) => place),
  ]);
  const end = Math.max(24, ...places) + 1;
  const row = (lane: Lane): Markup => {
    const { name, role, undoes, bars, broke } = lane;
    const about = role === 'compensation' ? `undoes ${undoes.join(', ')}` : ROLES[role];
    return markup`<li class="lane ${role}${broke.length > 0 && ' broke'}"><div><b>${name}</b> <span class="note">${about}</span>
${broke.length > 0 && markup`<span class="badge violated">✗ breaks ${broke.map((name) => `“${name}”`).join(', ')}</span>`}</div>
${bars.length > 0 ? track(lane, faults, (place) => (100 * place) / end) : markup`<p class="note">${role === 'events' ? 'none was seen' : 'never ran'}</p>`}</li>`;
  };
  const list = (label: string, own: Lane[]): Markup =>
    markup`<ul class="lanes" aria-label="${label}">${own.map(row)}</ul>`;
  const [first, second] = [lanes.filter((lane) => !lane.second), lanes.filter((lane) => lane.second)];
  return markup`${list('Lanes', first)}${second.length > 0 && markup`<p>The second saga, in the same order of events:</p>${list('Lanes of the second saga', second)}`}${LEGEND}
${violations.length > 0 && lanes.every(({ broke }) => broke.length === 0) && markup`<p>No step is marked, because the saga as a whole broke the invariant.</p>`}
${omitted.bars > 0 && markup`<p class="note">${omitted.bars} attempts in the middle are not drawn.</p>`}`;
}
