import { once, type EventEmitter } from 'node:events';
import type { Server } from 'node:net';
import { json } from 'node:stream/consumers';
import { callKinesis, KINESIS_JSON, type KinesisReply } from '../../network/call-kinesis.js';
import { cleartextServer, type AnyRequest } from '../../network/cleartext-server.js';
import type { Answer, EventHandlers } from '../delivery.js';
import type { LogPlace, Partitions } from '../log/partitions.js';
import { publishTogether, type LogMessage, type Sent } from '../log/publish-together.js';

interface KinesisRecord {
  Data: string;
  PartitionKey: string;
}

/** Where a record was put. One that `PutRecords` failed has neither. */
interface Put {
  ShardId?: string;
  SequenceNumber?: string;
}

/** The fields that are read, of any operation's input. */
interface Input extends KinesisRecord {
  StreamName: string;
  ShardId: string;
  Records?: KinesisRecord[];
  ShardIterator: string;
  ShardIteratorType: string;
  StartingSequenceNumber?: string;
}

interface Page {
  Records: (KinesisRecord & { SequenceNumber: string })[];
  NextShardIterator?: string;
}

/** Nothing: the connection is cut. */
type Reply = Promise<KinesisReply | undefined>;

const placeOf = (stream: string, { ShardId, SequenceNumber }: Put): LogPlace => ({
  partition: `${stream}/${ShardId}`,
  position: BigInt(SequenceNumber ?? -1),
});

const messageOf = (stream: string, { Data, PartitionKey }: KinesisRecord): LogMessage => ({
  body: Buffer.from(Data, 'base64'),
  envelope: `${stream} ${PartitionKey}`,
  label: stream,
});

/**
 * Stands in for Kinesis, for any client that speaks its JSON protocol. Kinesis has no acknowledgements, so asking for
 * what follows a record counts as one. For that, each iterator that a consumer gets also says what lies before it.
 */
export function kinesisInterceptor(url: string, handlers: EventHandlers, partitions: Partitions): Server {
  function put(operation: string, input: Input, abandoned: () => Promise<unknown>): Reply {
    const { StreamName, Records: records = [input] } = input;
    async function send(): Promise<Sent<KinesisReply>> {
      const reply = await callKinesis<Put & { Records?: Put[] }>(url, operation, input);
      const answers = records.map((_, index): Answer => {
        const result = reply.body.Records?.[index] ?? reply.body;
        return result.SequenceNumber
          ? partitions.accepted(placeOf(StreamName, result))
          : { result: 'failed' };
      });
      return { reply, answers };
    }
    const messages = records.map((record) => messageOf(StreamName, record));
    return publishTogether(messages, handlers.publish, send, abandoned);
  }

  async function getShardIterator(input: Partial<Input>): Promise<KinesisReply<Partial<Input>>> {
    const { status, body } = await callKinesis<Partial<Input>>(url, 'GetShardIterator', input);
    if (status !== 200) return { status, body };
    const { StreamName, ShardId, ShardIteratorType: type, StartingSequenceNumber: start } = input;
    const before = BigInt(start ?? 0) - (type === 'AFTER_SEQUENCE_NUMBER' ? 0n : 1n);
    return { status, body: { ShardIterator: [body.ShardIterator, StreamName, ShardId, before].join('|') } };
  }

  async function getRecords(input: Input): Reply {
    const [ShardIterator, StreamName = '', ShardId, before] = input.ShardIterator.split('|');
    const { status, body: page } = await callKinesis<Page>(url, 'GetRecords', { ...input, ShardIterator });
    if (status !== 200) return { status, body: page };
    const place = placeOf(StreamName, { ShardId, SequenceNumber: before });
    partitions.acknowledge(place);

    const records = page.Records.map((record) => ({
      ...messageOf(StreamName, record),
      position: BigInt(record.SequenceNumber),
      async append(body: Buffer) {
        const copy = { StreamName, PartitionKey: record.PartitionKey, Data: body.toString('base64') };
        const reply = await callKinesis<Put>(url, 'PutRecord', copy);
        if (reply.status !== 200) throw new Error(`Kinesis refused a record for ${StreamName}`);
        return placeOf(StreamName, reply.body);
      },
    }));
    const bodies = await partitions.read(place.partition, records, handlers.deliver);
    if (!bodies) return undefined;

    const Records = bodies.map((body, index) => ({ ...page.Records[index]!, Data: body.toString('base64') }));
    const last = Records.at(-1)?.SequenceNumber;
    let next =
      page.NextShardIterator && [page.NextShardIterator, StreamName, ShardId, last ?? before].join('|');
    if (Records.length < records.length) {
      const after = {
        StreamName,
        ShardId,
        ShardIteratorType: 'AFTER_SEQUENCE_NUMBER',
        StartingSequenceNumber: last,
      };
      next = last ? (await getShardIterator(after)).body.ShardIterator : input.ShardIterator;
    }
    return { status, body: { ...page, Records, NextShardIterator: next } };
  }

  async function respond(request: AnyRequest): Reply {
    // Under HTTP/2, a request's socket stands for its stream, which closes with every reply.
    const connection: EventEmitter & { destroyed: boolean } =
      'stream' in request ? request.stream.session! : request.socket;
    const abandoned = async (): Promise<unknown> =>
      connection.destroyed || once(connection, 'close').catch(() => {});
    const operation = String(request.headers['x-amz-target']).split('.').at(-1)!;
    const input = (await json(request)) as Input;
    if (operation === 'PutRecord' || operation === 'PutRecords') return put(operation, input, abandoned);
    if (operation === 'GetShardIterator') return getShardIterator(input);
    return operation === 'GetRecords' ? getRecords(input) : callKinesis(url, operation, input);
  }

  return cleartextServer((request, response) => {
    void respond(request)
      .catch(() => undefined)
      .then((reply) => {
        if (!reply) return void response.destroy(new Error('The harness cut this request'));
        response.statusCode = reply.status;
        response.setHeader('content-type', KINESIS_JSON);
        response.end(JSON.stringify(reply.body));
      });
  });
}
