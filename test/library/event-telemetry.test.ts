import { metrics, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { sql } from 'kysely';
import { addToOutbox, backlog, discard, httpListener, refusal } from 'saga-chaos/activity';
import { expect, onTestFinished, test } from 'vitest';
import { eventBeds, message, recording } from '../support/event-bed.ts';
import { listen } from '../support/listen.ts';
import { serverHost } from '../support/servers.ts';

const bed = eventBeds(serverHost());

function tracing() {
  const exporter = new InMemorySpanExporter();
  // No propagator: the extension does not depend on one.
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register({
    propagator: null,
  });
  onTestFinished(() => trace.disable());
  return exporter;
}

function metering() {
  const reader = new (class extends MetricReader {
    async onShutdown() {}
    async onForceFlush() {}
  })();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(() => metrics.disable());
  return async () => {
    const { scopeMetrics } = (await reader.collect()).resourceMetrics;
    const own = scopeMetrics.find(({ scope }) => scope.name === 'saga-chaos')?.metrics ?? [];
    const named = (name, { 'saga_chaos.consumer': consumer, 'saga_chaos.outcome': outcome }) =>
      [name.replace(/^saga_chaos\./, ''), consumer, outcome].filter(Boolean).join(' ');
    return Object.fromEntries(
      own.flatMap(({ descriptor, dataPoints }) =>
        dataPoints.map(({ attributes, value }) => [named(descriptor.name, attributes), value]),
      ),
    );
  };
}

test("a trace goes through the outbox to the inbox's handler, its retry, and the event that it adds", async () => {
  const exporter = tracing();
  const { db, relay, inbox } = await bed();
  const event = (n) => ({ source: 'test', type: 'counted', subject: 'a', data: { n } });
  const active = [];
  const consumer = inbox({
    async handle({ data }, transaction, cause) {
      if (active.push(trace.getActiveSpan().spanContext().spanId) === 1) throw new Error('not yet');
      if (data.n === 1) await addToOutbox(transaction, cause, event(2));
    },
  });
  const { server, url } = await listen({}, httpListener(consumer));
  onTestFinished(() => server.close().closeAllConnections());
  await trace.getTracer('shop').startActiveSpan('pay', async (span) => {
    await db.transaction().execute((transaction) => addToOutbox(transaction, { key: 'k' }, event(1)));
    span.end();
  });
  relay(url);

  await expect.poll(() => exporter.getFinishedSpans()).toHaveLength(8);
  const spans = exporter.getFinishedSpans();
  const path = (span) =>
    span
      ? [
          ...path(spans.find((each) => each.spanContext().spanId === span.parentSpanContext?.spanId)),
          span.name.split(' ')[0],
        ]
      : [];
  expect(spans.map((span) => path(span).join(' ')).sort()).toEqual([
    'pay',
    'pay create',
    'pay create process',
    'pay create process',
    'pay create process create',
    'pay create process create process',
    'pay create process create send',
    'pay create send',
  ]);
  const handled = spans.filter(({ kind }) => kind === SpanKind.CONSUMER);
  expect(handled.map((span) => span.spanContext().spanId)).toEqual(active);
  expect(handled[0]).toMatchObject({
    name: 'process counted',
    status: { code: SpanStatusCode.ERROR, message: 'Error: not yet' },
    attributes: { 'cloudevents.event_subject': 'a', 'saga_chaos.consumer': 'test' },
    instrumentationScope: { name: 'saga-chaos' },
  });
});

test("another producer's trace is continued, and one that is malformed does no harm", async () => {
  const exporter = tracing();
  const consumer = (await bed()).inbox();
  const traceId = 'ab'.repeat(16);
  const parents = [`00-${traceId}-${'cd'.repeat(8)}-01`, `00-${traceId}-${'00'.repeat(8)}-01`, 7];
  for (const [index, traceparent] of parents.entries())
    expect(await consumer.receive(message('a', index + 1, { traceparent, tracestate: 'shop=1' }))).toBe(
      'applied',
    );
  const contexts = exporter.getFinishedSpans().map((span) => span.spanContext());
  expect(contexts.map((each) => each.traceId === traceId)).toEqual([true, false, false]);
  expect(contexts[0].traceState.get('shop')).toBe('1');
});

test('with no SDK, an event carries no trace', async () => {
  const { db, add } = await bed();
  await add('a1');
  const [{ event }] = await db.selectFrom('saga_chaos.outbox').select('event').execute();
  expect(Object.keys(event).filter((name) => name.startsWith('trace'))).toEqual([]);
});

test('a relay and an inbox report their lag, their dead letters and their outcomes', async () => {
  const collect = metering();
  const { db, add, relay, inbox } = await bed();
  await add('a1', 'a2', 'b1', 'c1');
  await sql`update saga_chaos.outbox set added_at = now() - '1 hour'::interval`.execute(db);
  let failures = 1;
  relay(
    recording((name) => {
      if (name === 'a1') throw refusal('no');
      if (name === 'b1' && failures-- > 0) throw new Error('down');
    }),
  );
  const consumer = inbox();
  for (const body of [message('x', 1), message('x', 1), message('y', 2), '{']) await consumer.receive(body);
  await expect.poll(async () => (await backlog(db))[0]).toMatchObject({ waiting: 2, deadLetters: 1 });

  expect(await collect()).toEqual({
    'outbox.lag': expect.toSatisfy((seconds) => seconds >= 3600 && seconds < 7200),
    'outbox.waiting': 2,
    'outbox.dead_letters': 1,
    'outbox.events delivered': 2,
    'outbox.events failed': 1,
    'outbox.events dead-letter': 1,
    'inbox.lag test': expect.toSatisfy((seconds) => seconds > 0 && seconds < 3600),
    'inbox.waiting test': 2,
    'inbox.dead_letters test': 1,
    'inbox.events test applied': 1,
    'inbox.events test duplicate': 1,
    'inbox.events test waiting': 1,
    'inbox.events test dead-letter': 1,
  });
  await discard(db, {});
  await consumer.receive(message('y', 1));
  await expect
    .poll(collect)
    .toMatchObject({ 'outbox.lag': 0, 'outbox.dead_letters': 0, 'inbox.lag test': 0 });
});

test('a backlog that cannot be read is reported as an error, not as 0, and not once the relay has stopped', async () => {
  const collect = metering();
  const { url, relay, proxied } = await bed();
  const [postgres, errors] = [await proxied(url), []];
  await postgres.link.disable();
  const running = relay(recording(), {
    database: postgres.url,
    onError: ({ message }) => errors.push(message),
  });
  const reported = () => errors.filter((text) => text.includes('for its metrics')).length;
  expect([await collect(), reported()]).toEqual([{}, 1]);
  await running.stop();
  expect([await collect(), reported()]).toEqual([{}, 1]);
});
