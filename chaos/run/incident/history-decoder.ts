import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import { Client } from '@temporalio/client';
import {
  CancelledFailure,
  type DataConverter,
  type LoadedDataConverter,
  type Payload,
  type ProtoFailure,
} from '@temporalio/common';
import type { HistoryEvent } from '../../core/history.js';
import type { RecordedFailure, RecordedPayload } from '../../core/plan.js';
import { Secrets } from '../../store/secrets.js';
import type { Ending } from '../../suite/suite.js';

/** Reads a history's payloads as the suite's worker would, and masks the secrets in what goes into a plan. */
export class HistoryDecoder {
  /** Something was masked. */
  masked = false;
  /** Some failure's message or details could not be decoded. */
  unread = false;
  private readonly converter: LoadedDataConverter;
  private readonly secrets = new Secrets();

  constructor(dataConverter?: DataConverter) {
    // A client loads the converter's modules, and connects only when it is used.
    this.converter = new Client({ dataConverter }).options.loadedDataConverter;
  }

  /** Rejects unless the payload converter can read them. */
  async args(given?: Payload[] | null): Promise<RecordedPayload[]> {
    return (await this.decoded(given)).map(({ metadata, data }) => {
      const bytes = Buffer.from(data ?? []);
      const masked = this.secrets.maskBytes(bytes);
      this.masked ||= !masked.equals(bytes);
      return {
        metadata: Object.fromEntries(
          Object.entries(metadata ?? {}).map(([key, value]) => [key, Buffer.from(value).toString()]),
        ),
        ...(isUtf8(masked) ? { text: masked.toString() } : { base64: masked.toString('base64') }),
      };
    });
  }

  /** As JSON would have them, with their secrets masked. */
  async data(given?: Payload[] | null): Promise<unknown[]> {
    return JSON.parse(this.secrets.mask(JSON.stringify(await this.values(given)))) as unknown[];
  }

  /** Whether they are what a workflow would get, were it sent those values. */
  async holds(given: Payload[] | null | undefined, values: unknown[]): Promise<boolean> {
    const { payloadConverter } = this.converter;
    const sent = values.map((value) => payloadConverter.fromPayload(payloadConverter.toPayload(value)));
    return isDeepStrictEqual(await this.values(given).catch(() => undefined), sent);
  }

  async failure(given: ProtoFailure): Promise<RecordedFailure> {
    const { applicationFailureInfo: info, encodedAttributes, cause } = given;
    const values = (payloads?: Payload[] | null): Promise<unknown[]> =>
      this.data(payloads).catch(() => ((this.unread = true), []));
    const [attributes] = (await values(encodedAttributes && [encodedAttributes])) as { message?: string }[];
    const details = await values(info?.details?.payloads);
    return {
      type: info?.type || undefined,
      message: this.secrets.mask(attributes?.message ?? given.message ?? ''),
      nonRetryable: info?.nonRetryable || undefined,
      details: details.length > 0 ? details : undefined,
      cause: cause ? await this.failure(cause) : undefined,
    };
  }

  /** As a client that waited for the workflow would have heard it. */
  async ending(closing: HistoryEvent): Promise<Ending | 'terminated' | 'timed-out'> {
    if (closing.workflowExecutionTerminatedEventAttributes) return 'terminated';
    if (closing.workflowExecutionTimedOutEventAttributes) return 'timed-out';
    if (closing.workflowExecutionCanceledEventAttributes)
      return { error: new CancelledFailure('Workflow canceled') };
    const failure = closing.workflowExecutionFailedEventAttributes?.failure;
    const { failureConverter, payloadConverter } = this.converter;
    if (failure)
      return { error: failureConverter.failureToError(await this.withDecoded(failure), payloadConverter) };
    return {
      result: (await this.values(closing.workflowExecutionCompletedEventAttributes?.result?.payloads))[0],
    };
  }

  private async withDecoded(failure: ProtoFailure): Promise<ProtoFailure> {
    const { applicationFailureInfo: info, encodedAttributes, cause } = failure;
    return {
      ...failure,
      encodedAttributes: encodedAttributes && (await this.decoded([encodedAttributes]))[0],
      applicationFailureInfo: info && {
        ...info,
        details: { payloads: await this.decoded(info.details?.payloads) },
      },
      cause: cause && (await this.withDecoded(cause)),
    };
  }

  private async values(given?: Payload[] | null): Promise<unknown[]> {
    return this.convert(await this.decoded(given));
  }

  private convert(payloads: Payload[]): unknown[] {
    return payloads.map((payload) => this.converter.payloadConverter.fromPayload(payload));
  }

  private async decoded(given?: Payload[] | null): Promise<Payload[]> {
    if (!given?.length) return [];
    let payloads = given;
    try {
      for (const codec of this.converter.payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
      this.convert(payloads);
      return payloads;
    } catch (error) {
      // Temporal UI can export payloads that a codec server has already decoded.
      try {
        this.convert(given);
        return given;
      } catch {
        throw error;
      }
    }
  }
}
