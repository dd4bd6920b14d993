import { metrics, trace } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { createInvoker } from 'saga-chaos/activity';
import { expect, onTestFinished, test, vi } from 'vitest';
import { askModel } from '../support/ask-model.ts';
import { startStrictModel } from '../support/strict-models.ts';
import { mcpService, service } from '../support/tool-servers.ts';

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

/** Registers the SDK. The function that it returns gives an instrument's values, by their attributes' values. */
function metering() {
  const reader = new Reader();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(() => metrics.disable());
  return async (name) => {
    const { scopeMetrics } = (await reader.collect()).resourceMetrics;
    const own = scopeMetrics.find(({ scope }) => scope.name === 'saga-chaos').metrics;
    const { dataPoints } = own.find(({ descriptor }) => descriptor.name === name);
    return Object.fromEntries(
      dataPoints.map(({ attributes, value }) => [Object.values(attributes).join(' '), value]),
    );
  };
}

test('breakers and calls are counted by origin, also if the SDK is registered after the invoker is made', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { url } = await service([503], [503], [200]);
  let tenant;
  const invoker = createInvoker({
    deadlineMs: 60_000,
    attempts: 1,
    minimumCalls: 1,
    partition: () => tenant,
  });
  const read = metering();
  async function calling(...tenants) {
    for (tenant of tenants) await invoker.invoke({ url: `${url}/secret`, read: true }).catch(() => {});
    return read('saga_chaos.breakers');
  }

  expect(await calling('a', 'b', 'a')).toEqual({ [`${url} open`]: 2 });
  vi.advanceTimersByTime(5000);
  expect(await calling('a')).toEqual({ [`${url} open`]: 1, [`${url} probing`]: 1 });
  expect(await calling('a')).toEqual({ [`${url} open`]: 1, [`${url} probing`]: 0 });
  expect(await read('saga_chaos.calls')).toEqual({
    [url]: 2,
    [`${url} unavailable`]: 2,
    [`${url} circuit-open`]: 1,
  });
});

test.each(
  ['deepseek', 'responses', 'messages'].flatMap((kind) => [false, true].map((stream) => [kind, stream])),
)('the tokens of %s are counted (streamed: %s)', async (kind, stream) => {
  const read = metering();
  const { model } = await startStrictModel(kind, () => ({ answer: {} }));
  expect(await askModel({ ...model, stream })).toMatchObject({ tokens: 120 });
  expect(await read('saga_chaos.model.tokens')).toEqual({
    'input thinker pay': 100,
    'output thinker pay': 20,
  });
});

test('the trace goes with a tool call, if that is asked for', async () => {
  new NodeTracerProvider().register();
  const [http, mcp] = [await service([200]), await mcpService()];
  await trace.getTracer('test').startActiveSpan('step', async (span) => {
    for (const propagateTrace of [true, undefined]) {
      const invoker = createInvoker({ deadlineMs: 60_000, propagateTrace });
      await invoker.invoke({ url: http.url, key: 'k' });
      await invoker.invoke({ url: mcp.url, mcp: 'score', key: 'k', body: { name: 'ada' } });
    }
    const { traceId, spanId } = span.spanContext();
    const expected = [`00-${traceId}-${spanId}-01`, undefined];
    expect(http.requests.map(({ headers }) => headers.traceparent)).toEqual(expected);
    expect(mcp.calls.map(({ _meta }) => _meta.traceparent)).toEqual(expected);
  });
});
