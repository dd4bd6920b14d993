import { request } from 'undici';

export const KINESIS_JSON = 'application/x-amz-json-1.1';

export interface KinesisReply<Output = object> {
  status: number;
  body: Output;
}

/** The emulator wants a request to look signed, and checks no signature. */
const HEADERS = {
  'content-type': KINESIS_JSON,
  'x-amz-date': '20200101T000000Z',
  authorization: 'AWS4-HMAC-SHA256 Credential=none, SignedHeaders=host, Signature=none',
};

/** Calls the Kinesis emulator at `url`. */
export async function callKinesis<Output = object>(
  url: string,
  operation: string,
  input: object,
): Promise<KinesisReply<Output>> {
  const { statusCode, body } = await request(url, {
    method: 'POST',
    headers: { ...HEADERS, 'x-amz-target': `Kinesis_20131202.${operation}` },
    body: JSON.stringify(input),
  });
  return { status: statusCode, body: JSON.parse((await body.text()) || '{}') as Output };
}
