// What is used of AWS's client. The user hands it in, so the library loads and compiles without it.

type Call<Input, Output> = (input: Input, options: { abortSignal: AbortSignal }) => Promise<Output>;

export interface Shard {
  ShardId?: string;
  ParentShardId?: string;
  AdjacentParentShardId?: string;
  SequenceNumberRange?: { StartingSequenceNumber?: string };
}

/** A `Kinesis` of `@aws-sdk/client-kinesis`. */
export interface KinesisApi {
  putRecord: Call<
    { StreamName: string; PartitionKey: string; Data: Uint8Array; SequenceNumberForOrdering?: string },
    { SequenceNumber?: string }
  >;
  listShards: Call<{ StreamName?: string; NextToken?: string }, { Shards?: Shard[]; NextToken?: string }>;
  getShardIterator: Call<
    {
      StreamName: string;
      ShardId: string;
      ShardIteratorType: 'TRIM_HORIZON' | 'AFTER_SEQUENCE_NUMBER';
      StartingSequenceNumber?: string;
    },
    { ShardIterator?: string }
  >;
  getRecords: Call<
    { ShardIterator: string; Limit: number },
    {
      Records?: { SequenceNumber?: string; Data?: Uint8Array }[];
      NextShardIterator?: string;
      MillisBehindLatest?: number;
    }
  >;
}

export interface KinesisOptions {
  /** It holds the region and your credentials. */
  kinesis: KinesisApi;
  /** The name of a stream that exists. @default "events" */
  stream?: string;
}

export function checkKinesis({ kinesis, stream = 'events' }: KinesisOptions): string {
  if (typeof kinesis?.putRecord !== 'function')
    throw new TypeError('kinesis: expected a Kinesis of @aws-sdk/client-kinesis, not a KinesisClient');
  if (!/^[\w.-]{1,128}$/.test(stream))
    throw new TypeError('stream: expected a name of 1 to 128 letters, digits, dots, hyphens or underscores');
  return stream;
}
