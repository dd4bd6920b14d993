// Protects what a saga stores in Postgres as its worker protects payloads: with the worker's own data converter.
import { Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { LoadedDataConverter, Payload } from '@temporalio/common';

/** A sealed text is no JSON, so a worker of an earlier release fails on it rather than undo a step with no input. */
const SEALED = /^sealed:\d+:/;
/** Finds the size that a sealed text's value has as JSON. */
export const SEALED_SIZE = '^sealed:(\\d+):';

interface Envelope {
  /** A codec may choose its key by the workflow, and `reconcileSaga` has another id than the saga's own. */
  context: { type: 'workflow'; namespace: string; workflowId: string };
  metadata: Record<string, string>;
  data: string;
}

function workerConverter(): LoadedDataConverter {
  // The simulator takes a plain read of any of the client's properties for a call to Temporal, which this is not.
  const options = Object.getOwnPropertyDescriptor(Context.current().client, 'options')!;
  return (options.value as Client['options']).loadedDataConverter;
}

const textOf = (bytes: Payload['data'], encoding?: 'base64'): string =>
  Buffer.from(bytes ?? []).toString(encoding);

export const isSealed = (text: string): boolean => SEALED.test(text);

/** A text for each value. It is plain JSON if that is all that the converter makes of the value. */
export async function seal(values: unknown[]): Promise<string[]> {
  if (values.length === 0) return [];
  const { payloadConverter, payloadCodecs } = workerConverter();
  const { workflowNamespace, workflowExecution } = Context.current().info;
  const context: Envelope['context'] = {
    type: 'workflow',
    namespace: workflowNamespace!,
    workflowId: workflowExecution!.workflowId,
  };
  let payloads = values.map((value) => payloadConverter.toPayload(value, context));
  for (const codec of payloadCodecs) payloads = await codec.encode(payloads, context);

  return payloads.map(({ metadata, data }, index) => {
    const json = JSON.stringify(values[index]);
    if (textOf(data) === json) return json;
    const entries = Object.entries(metadata ?? {}).map(([name, bytes]) => [name, textOf(bytes, 'base64')]);
    const envelope = {
      context,
      metadata: Object.fromEntries(entries) as unknown,
      data: textOf(data, 'base64'),
    };
    return `sealed:${Buffer.byteLength(json)}:${JSON.stringify(envelope)}`;
  });
}

export async function unseal<Value>(text: string): Promise<Value> {
  if (!isSealed(text)) return JSON.parse(text) as Value;
  const { payloadConverter, payloadCodecs } = workerConverter();
  const { context, metadata, data } = JSON.parse(text.replace(SEALED, '')) as Envelope;
  const entries = Object.entries(metadata).map(
    ([name, each]) => [name, Buffer.from(each, 'base64')] as const,
  );
  let payloads: Payload[] = [{ metadata: Object.fromEntries(entries), data: Buffer.from(data, 'base64') }];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads, context);
  return payloadConverter.fromPayload<Value>(payloads[0]!, context);
}
