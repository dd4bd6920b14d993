import type { Experiment, ExperimentResult, Measures, Period, SagaSample } from '../../core/experiment.js';

export interface Observed {
  sagas: SagaSample[];
  periods: Period[];
  healthMs: number;
  /** What the faulted activities call in one saga with no fault. */
  cleanCalls: number;
}

function measure(
  { pricePerMillionTokens: price }: Experiment,
  { sagas, periods, healthMs, cleanCalls }: Observed,
): Measures {
  const sum = (key: 'tokens' | 'calls'): number => sagas.reduce((total, saga) => total + saga[key], 0);
  const durations = sagas.map(({ startMs, endMs }) => endMs - startMs).sort((a, b) => a - b);
  const healedMs = Math.max(...periods.flatMap(({ toMs }) => toMs ?? []));
  const recovery = (longest: number, { startMs, endMs }: SagaSample): number =>
    startMs <= healedMs ? Math.max(longest, endMs - healedMs) : longest;
  return {
    completionRate: sagas.filter(({ outcome }) => outcome === 'completed').length / sagas.length,
    p95Ms: durations[Math.ceil(0.95 * sagas.length) - 1]!,
    // With no saga left by then, nothing was seen to recover.
    recoveryMs:
      Number.isFinite(healedMs) && sagas.some(({ endMs }) => endMs > healedMs)
        ? sagas.reduce(recovery, 0)
        : undefined,
    tokensPerSaga: sum('tokens') / sagas.length,
    cost: price === undefined ? undefined : (price * sum('tokens')) / 1e6,
    amplification: cleanCalls > 0 ? sum('calls') / (cleanCalls * sagas.length) : undefined,
    healthMs,
  };
}

/** A fault that never fired, or a threshold with nothing to measure, is no pass. */
export function assess(
  experiment: Experiment,
  observed: Observed,
): Pick<ExperimentResult, 'verdict' | 'reason' | 'measures' | 'thresholds'> {
  const measures = measure(experiment, observed);
  const given = Object.entries(experiment.thresholds).filter(([, limit]) => limit !== undefined) as [
    keyof Measures,
    number,
  ][];
  const blind = given.find(
    ([name]) => measures[name] === undefined || (/tokens|cost/.test(name) && measures.tokensPerSaga === 0),
  );
  const thresholds = given.flatMap(([name, limit]) => {
    const value = measures[name];
    return value === undefined
      ? []
      : { name, limit, held: name === 'completionRate' ? value >= limit : value <= limit };
  });
  if (thresholds.some(({ held }) => !held)) return { verdict: 'violated', measures, thresholds };

  const idle = observed.periods.find(({ fired }) => fired === 0);
  const reason = idle ? `no call met ${idle.fault}` : blind && `there was nothing to measure ${blind[0]} by`;
  return { verdict: reason ? 'inconclusive' : 'passed', reason, measures, thresholds };
}
