import type { ExperimentResult, Measures } from '../core/experiment.js';

const number = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: value < 1 ? 4 : value < 100 ? 2 : 0 });
const ms = (value: number): string => `${number(value)} ms`;

const FORMS: Record<keyof Measures, [label: string, show: (value: number) => string]> = {
  completionRate: ['completed', (value) => `${number(100 * value)}%`],
  p95Ms: ['p95', ms],
  recoveryMs: ['recovery', ms],
  tokensPerSaga: ['tokens a saga', number],
  cost: ['cost', number],
  amplification: ['amplification', (value) => `${number(value)} times`],
  healthMs: ['health check', ms],
};

export interface MeasureRow {
  label: string;
  value: string;
  /** Empty if it has no threshold. */
  limit: string;
  missed: boolean;
}

/** An experiment's measures in words, for every reporter. */
export function measureRows({ measures, thresholds }: ExperimentResult): MeasureRow[] {
  return Object.entries(FORMS).flatMap(([name, [label, show]]) => {
    const value = measures[name as keyof Measures];
    const threshold = thresholds.find((each) => each.name === name);
    const limit = threshold
      ? `at ${name === 'completionRate' ? 'least' : 'most'} ${show(threshold.limit)}`
      : '';
    return value === undefined ? [] : { label, value: show(value), limit, missed: threshold?.held === false };
  });
}

/** Why an experiment did not pass, in one line. */
export function experimentProblem(experiment: ExperimentResult): string {
  const missed = measureRows(experiment).filter((row) => row.missed);
  return (
    experiment.reason ?? missed.map(({ label, value, limit }) => `${label} ${value}, not ${limit}`).join('; ')
  );
}
