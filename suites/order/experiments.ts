import type { Experiment } from '../../chaos/index.js';

export const experiments: Record<string, Experiment> = {
  // Twenty agents meet one outage. Each may make three attempts, and their shared breaker should stop most of those.
  outage: {
    sagas: 20,
    faults: [{ kind: 'http-503', on: 'pay.charge', forMs: 3000 }],
    thresholds: { completionRate: 0.5, amplification: 2.5, recoveryMs: 30_000 },
  },
  // The model's slow replies are waited for. A slow charge misses its deadline, and is made again under its key.
  latency: {
    sagas: 40,
    faults: [
      { kind: 'latency', ms: 3000, on: 'pay.model' },
      { kind: 'latency', ms: 3000, on: 'pay.charge', share: 0.1 },
    ],
    pricePerMillionTokens: 2,
    thresholds: { completionRate: 0.95, p95Ms: 30_000, healthMs: 1000, tokensPerSaga: 2000, cost: 0.2 },
  },
};
