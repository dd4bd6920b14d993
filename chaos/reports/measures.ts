import type { ExperimentResult, Measures } from '../core/experiment.js';
import { plural } from '../core/printable.js';

const number = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: value < 1 ? 4 : value < 100 ? 2 : 0 });
const ms = (value: number): string => `${number(value)} ms`;

const FORMS: Record<keyof Measures, [label: string, show: (value: number) => string, meaning: string]> = {
  completionRate: [
    'completed',
    (value) => `${number(100 * value)}%`,
    'The share of the sagas that completed.',
  ],
  p95Ms: ['p95', ms, '95% of the sagas took no longer than this.'],
  recoveryMs: [
    'recovery',
    ms,
    'From the end of the fault until the last saga that was then under way had ended.',
  ],
  tokensPerSaga: ['tokens a saga', number, 'The model tokens that a saga used, on average.'],
  cost: ['cost', number, 'What the tokens of all sagas cost, at the price that the experiment gives.'],
  amplification: [
    'amplification',
    (value) => `${number(value)} times`,
    'The calls that the faulted activities made, against the same sagas with no fault.',
  ],
  healthMs: ['health check', ms, 'The longest that the worker took to answer a health check.'],
};

export interface MeasureRow {
  label: string;
  meaning: string;
  value: string;
  /** Empty if it has no threshold. */
  limit: string;
  missed: boolean;
}

/** An experiment's measures in words, for every reporter. */
export function measureRows({ measures, thresholds }: ExperimentResult): MeasureRow[] {
  return Object.entries(FORMS).flatMap(([name, [label, show, meaning]]) => {
    const value = measures[name as keyof Measures];
    const threshold = thresholds.find((each) => each.name === name);
    const limit = threshold
      ? `at ${name === 'completionRate' ? 'least' : 'most'} ${show(threshold.limit)}`
      : '';
    return value === undefined
      ? []
      : { label, meaning, value: show(value), limit, missed: threshold?.held === false };
  });
}

/** Why an experiment did not pass, in one line. */
export function experimentProblem(experiment: ExperimentResult): string {
  const missed = measureRows(experiment).filter((row) => row.missed);
  return (
    experiment.reason ?? missed.map(({ label, value, limit }) => `${label} ${value}, not ${limit}`).join('; ')
  );
}

export function seconds(timeMs: number): string {
  return `${(timeMs / 1000).toFixed(2)} s`;
}

export interface Milestone {
  kind: 'began' | 'ended' | 'recovered';
  label: string;
  /** From the start of the experiment. Absent if it did not happen. */
  ms?: number;
  text: string;
}

function recovery({ periods, measures: { recoveryMs }, sagas, durationMs }: ExperimentResult): Milestone {
  const milestone = { kind: 'recovered', label: 'recovered' } as const;
  const healedMs = Math.max(...periods.flatMap(({ toMs }) => toMs ?? []));
  if (recoveryMs === undefined) {
    const why = periods.some(({ toMs = Infinity }) => toMs < durationMs)
      ? 'no saga was left when the last fault ended'
      : 'no fault ended before the experiment did';
    return { ...milestone, text: `Recovery was not measured, because ${why}.` };
  }
  const ms = healedMs + recoveryMs;
  const later = sagas.filter(({ endMs, outcome }) => endMs > ms && outcome !== 'completed').length;
  const text =
    `The system recovered at ${seconds(ms)}, ${seconds(recoveryMs)} after the ${periods.length > 1 ? 'last ' : ''}fault ended. ` +
    'That is when the last saga that had been under way came to its end.';
  return {
    ...milestone,
    ms,
    text: later ? `${text} Even so, ${plural(later, 'later saga')} did not complete.` : text,
  };
}

/** When each fault began and ended, and when the system recovered. */
export function milestones(experiment: ExperimentResult): Milestone[] {
  const { periods, durationMs } = experiment;
  const ofFaults = periods.flatMap(({ fromMs = Infinity, toMs = Infinity }, index): Milestone[] => {
    const number = periods.length > 1 ? ` ${index + 1}` : '';
    const name = number ? `Fault${number}` : 'The fault';
    const at = (kind: 'began' | 'ended', ms: number, otherwise: string): Milestone => ({
      kind,
      label: `fault${number} ${kind}`,
      ...(ms <= durationMs
        ? { ms, text: `${name} ${kind} at ${seconds(ms)}.` }
        : { text: `${name} ${otherwise}.` }),
    });
    const began = at('began', fromMs, 'never began');
    const lasted = `was still on when the experiment ended, at ${seconds(durationMs)}`;
    return began.ms === undefined ? [began] : [began, at('ended', toMs, lasted)];
  });
  return [...ofFaults, recovery(experiment)];
}
