import { metrics } from '@opentelemetry/api';
import type { Meter } from '@opentelemetry/api';

/** Looked up at each use: a meter that is taken before the SDK is registered stays silent for good. */
const meter = (): Meter => metrics.getMeter('saga-chaos');

export function countCall(origin: string, failure?: string): void {
  meter()
    .createCounter('saga_chaos.calls', {
      unit: '{call}',
      description: 'Attempts at calling a tool or a model',
    })
    .add(1, { 'saga_chaos.origin': origin, ...(failure && { 'error.type': failure }) });
}

/** A partition is no attribute, since there may be one for each workflow. */
export function countBreaker(origin: string, state: string, change: 1 | -1): void {
  meter()
    .createUpDownCounter('saga_chaos.breakers', {
      unit: '{breaker}',
      description: 'Circuit breakers that are not closed',
    })
    .add(change, { 'saga_chaos.origin': origin, 'saga_chaos.breaker.state': state });
}

export function countTokens(agent: string, model: string, usage: { input: number; output: number }): void {
  const tokens = meter().createCounter('saga_chaos.model.tokens', {
    unit: '{token}',
    description: "Tokens, as a model's server counted them",
  });
  for (const [type, count] of Object.entries(usage))
    tokens.add(count, {
      'gen_ai.token.type': type,
      'gen_ai.request.model': model,
      'gen_ai.agent.name': agent,
    });
}
