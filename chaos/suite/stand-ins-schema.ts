import { z } from 'zod';
import { closed } from './closed.js';

const HOST = /^([a-z\d*_.-]+|[a-z\d*_.-]+:\d+)$/;
const CALL = /^([A-Z]+|\*) [/*]\S*$/;

/** Zod says of a record's bad key only that it is invalid. */
const keyError = (message: string): { error: z.core.$ZodErrorMap } => ({
  error: ({ code }) => (code === 'invalid_key' ? message : undefined),
});

const reply = z.union(
  [
    z.int().min(200).max(599),
    z.string(),
    z.boolean(),
    z.null(),
    z.array(z.json()),
    z.record(z.string(), z.json()),
  ],
  'Expected the fields of the reply, a list, a text, a boolean, null or a status',
);
const replies = z.record(
  z.string().regex(CALL),
  reply,
  keyError("Expected a call, such as 'POST /v1/charges'"),
);

export const standInsSchema = z.record(
  z.string().regex(HOST),
  z.union(
    [z.literal(true), z.string().min(1), closed({ source: z.string().min(1).optional(), replies })],
    "Expected true, a mock's URL, the path of a recording or of an OpenAPI document, or { source, replies }",
  ),
  keyError('Expected a host name in lower case, not a URL'),
);
