// A trace crosses the outbox in CloudEvents' distributed tracing extension. That is always in the W3C's format,
// whichever propagator the application has registered for its own requests.
import { context, createTraceState, isSpanContextValid, ROOT_CONTEXT } from '@opentelemetry/api';
import { SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Attributes, Context, Span } from '@opentelemetry/api';
import type { CloudEvent } from './cloud-event.js';

type Named = Pick<CloudEvent, 'id' | 'source' | 'type' | 'subject'>;
type TraceAttributes = Pick<CloudEvent, 'traceparent' | 'tracestate'>;

const TRACEPARENT = /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/;
const KINDS = { create: SpanKind.PRODUCER, send: SpanKind.CLIENT, process: SpanKind.CONSUMER };

function contextIn({ traceparent, tracestate }: TraceAttributes): Context | undefined {
  if (typeof traceparent !== 'string') return undefined;
  const [, traceId = '', spanId = '', flags = ''] = TRACEPARENT.exec(traceparent) ?? [];
  const traceState = typeof tracestate === 'string' ? createTraceState(tracestate) : undefined;
  const parent = { traceId, spanId, traceFlags: parseInt(flags, 16), traceState, isRemote: true };
  return isSpanContextValid(parent) ? trace.setSpanContext(ROOT_CONTEXT, parent) : undefined;
}

function inSpan<T>(
  operation: keyof typeof KINDS,
  { id, source, type, subject }: Named,
  parent: Context,
  work: (span: Span) => Promise<T>,
  more?: Attributes,
): Promise<T> {
  const attributes = {
    'cloudevents.event_id': id,
    'cloudevents.event_source': source,
    'cloudevents.event_type': type,
    'cloudevents.event_subject': subject ?? undefined,
    ...more,
  };
  const options = { kind: KINDS[operation], attributes };
  return trace
    .getTracer('saga-chaos')
    .startActiveSpan(`${operation} ${type}`, options, parent, async (span) => {
      try {
        return await work(span);
      } catch (error) {
        span.setStatus({ code: SpanStatusCode.ERROR, message: String(error) });
        throw error;
      } finally {
        span.end();
      }
    });
}

/** `add` is given the attributes that carry the trace, which are none if nothing is traced. */
export function traceCreating<T>(event: Named, add: (carried: TraceAttributes) => Promise<T>): Promise<T> {
  return inSpan('create', event, context.active(), (span) => {
    if (!isSpanContextValid(span.spanContext())) return add({});
    const { traceId, spanId, traceFlags, traceState } = span.spanContext();
    const traceparent = `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
    return add({ traceparent, tracestate: traceState?.serialize() || undefined });
  });
}

/** An event with no trace costs the relay nothing. */
export function traceSending<T>(event: CloudEvent, send: () => Promise<T>): Promise<T> {
  const parent = contextIn(event);
  return parent ? inSpan('send', event, parent, send) : send();
}

export function traceProcessing<T>(
  consumer: string,
  event: CloudEvent,
  handle: () => Promise<T>,
): Promise<T> {
  const parent = contextIn(event) ?? context.active();
  return inSpan('process', event, parent, handle, { 'saga_chaos.consumer': consumer });
}
