import { brotliCompressSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { identifyWrite, shortHash } from '../../dist/chaos/protocols/http/write-identity.js';

const bytes = (body) =>
  Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));

/** A request and its reply. A `status` of 0 is no reply. */
function write({
  method = 'POST',
  path = '/charges',
  headers = {},
  body = '',
  status = 200,
  reply = '',
  replyHeaders = {},
}) {
  const answer = status ? { status, headers: replyHeaders, body: bytes(reply) } : undefined;
  const found = identifyWrite({ method, path, headers, body: bytes(body) }, answer);
  return found && { applied: found.applied, ...found.identity };
}

const outcome = (given) => {
  const found = write(given);
  return !found ? 'asks' : found.applied ? 'applied' : found.unsure ? 'unsure' : 'refused';
};

const multipart = (boundary, name, value) => ({
  headers: { 'content-type': `multipart/form-data; boundary=${boundary}` },
  body: `--${boundary}\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n--${boundary}--\r\n`,
});
const field = (number, value) => Buffer.concat([Buffer.from([number * 8 + 2, value.length]), bytes(value)]);
const frame = (message, flags = 0) => Buffer.concat([Buffer.from([flags, 0, 0, 0, message.length]), message]);
const GRPC = { 'content-type': 'application/grpc' };
const grpc = (code, more = {}) => ({
  path: '/pay.Pay/GetPaid',
  headers: GRPC,
  replyHeaders: { ...GRPC, 'grpc-status': code },
  ...more,
});
const MCP = { 'mcp-protocol-version': '2025-06-18' };
const rpc = (more) => ({ jsonrpc: '2.0', id: 1, ...more });
const MUTATION = { query: 'mutation { pay { id } }' };

describe('what the service made of a request', () => {
  test.each([
    ['applied', [200, 201, 202, 204, 302, 303]],
    ['refused', [301, 304, 307, 308, 400, 404, 409, 429, 501, 503]],
    ['unsure', [0, 500, 502, 504]],
  ])('is %s by its status, for each method that writes', (expected, statuses) => {
    for (const method of ['POST', 'PUT', 'PATCH', 'DELETE'])
      expect(statuses.map((status) => outcome({ method, status }))).toEqual(statuses.map(() => expected));
  });

  test.each([
    ['asks', 'a GET', { method: 'GET' }],
    ['applied', 'a path that sounds harmless', { path: '/check/search/token' }],
    ['applied', 'a reply that says "already"', { reply: { duplicate: true, note: 'already done' } }],
    ['asks', 'a model call', { path: '/v1/chat/completions', body: { messages: [] } }],
    [
      'asks',
      'a GraphQL query',
      { body: { query: '# mutation\n query Q($a: In = {b: "}"}) { mutation { id } }' } },
    ],
    ['asks', 'a batch of queries', { body: [{ query: '{ a }' }, { query: 'query { b }' }] }],
    ['applied', 'a batch with a mutation', { body: [{ query: '{ a }' }, MUTATION] }],
    [
      'applied',
      'a mutation after a fragment',
      { body: { query: 'fragment F on C { id } mutation { pay { ...F } }' } },
    ],
    [
      'asks',
      'the query that is chosen',
      { body: { query: 'mutation M { a } query Q { b }', operationName: 'Q' } },
    ],
    ['applied', 'a query in SQL', { body: { query: "insert into t values ('{}')" } }],
    ['applied', 'a search that is saved', { body: { query: '{ a }', name: 'mine' } }],
    ['refused', 'only GraphQL errors', { body: MUTATION, reply: { data: { pay: null }, errors: [{}] } }],
    ['applied', 'GraphQL errors beside data', { body: MUTATION, reply: { data: { pay: {} }, errors: [{}] } }],
    ['applied', 'errors outside GraphQL', { body: { a: 1 }, reply: { errors: [{}] } }],
    [
      'refused',
      'a JSON-RPC error',
      { body: rpc({ method: 'pay' }), reply: rpc({ error: { code: -32602 } }) },
    ],
    ['unsure', 'an internal one', { body: rpc({ method: 'pay' }), reply: rpc({ error: { code: -32603 } }) }],
    ['asks', "MCP's listing", { headers: MCP, body: rpc({ method: 'tools/list' }) }],
    ['applied', 'an initialize that is not MCP', { body: rpc({ method: 'initialize' }) }],
    [
      'applied',
      'an MCP tool',
      { headers: MCP, body: rpc({ method: 'tools/call' }), reply: rpc({ result: {} }) },
    ],
    ['applied', 'gRPC, whatever its name', grpc('0')],
    ['refused', 'INVALID_ARGUMENT', grpc('3')],
    ['refused', 'UNAVAILABLE', grpc('14')],
    ['unsure', 'INTERNAL', grpc('13')],
    ['unsure', 'gRPC with no trailers', grpc(undefined)],
    ['refused', "gRPC-Web's trailers", grpc(undefined, { reply: frame(bytes('grpc-status: 5\r\n'), 0x80) })],
  ])('is "%s" for %s', (expected, _, given) => expect(outcome(given)).toBe(expected));
});

describe('an idempotency key', () => {
  const json = JSON.stringify({ a: [{ b: { c: { idempotencyKey: 'k-1' } } }] });
  test.each([
    ['a header', { headers: { 'x-idempotency-key': 'k-1' } }],
    ['gRPC metadata', grpc('0', { headers: { ...GRPC, 'idempotency-key': 'k-1' } })],
    ['the query', { path: '/charges?a=1&idempotency_key=k-1' }],
    ['deep JSON', { body: json }],
    ['a form', { body: 'amount=1&ClientToken=k-1' }],
    ['a multipart body', multipart('xyz', 'idempotency_key', 'k-1')],
    ['JSON in a part', multipart('xyz', 'meta', json)],
    ['gzip', { headers: { 'content-encoding': 'gzip' }, body: gzipSync(json) }],
    ['Brotli', { headers: { 'content-encoding': 'br' }, body: brotliCompressSync(json) }],
    ['a GraphQL argument', { body: { query: 'mutation { pay(idempotencyKey: "k-1") { id } }' } }],
  ])('is found in %s', (_, given) => expect(write(given).key).toBe(shortHash('k-1')));

  test('is not a setting, nor empty', () => {
    const body = { idempotent: true, dedupWindow: 60, idempotencyKey: '', idempotencyKeyTtl: '1h' };
    expect(write({ path: '/charges?idempotency=true', body }).key).toBeUndefined();
  });
});

describe('the id of what was made', () => {
  const id = 'ch_3Nq81';
  test.each([
    ['at the top', { reply: { id } }],
    ['under an envelope', { reply: { ok: true, data: { id } } }],
    ["under the path's noun", { reply: { ok: true, charge: { id } } }],
    ["named for the path's noun", { reply: { chargeId: id } }],
    ['in Location', { status: 201, replyHeaders: { location: `https://pay.test/charges/${id}?a=1` } }],
    ['in a GraphQL result', { body: MUTATION, reply: { data: { pay: { id } } } }],
    [
      'in an MCP result',
      {
        body: rpc({ method: 'tools/call' }),
        reply: rpc({ result: { content: [{ text: JSON.stringify({ id }) }] } }),
      },
    ],
  ])('is read %s, and fits a later DELETE', (_, given) => {
    expect(write(given).id).toBe(write({ method: 'DELETE', path: `/charges/${id}/` }).segment);
  });

  test.each([
    ['the path', { path: '/orders/o-123456/charges' }],
    ['the query', { path: '/charges?order=o%2D123456' }],
    ['a header', { headers: { 'x-order': 'o-123456' } }],
    ['the body', { body: { order: { ref: 'o-123456' } } }],
  ])('is not an echo of %s', (_, given) => {
    const { id, values } = write({
      ...given,
      reply: { id: 'o-123456', orderId: 'o-123456', status: 'charged' },
    });
    expect([id, values]).toEqual([undefined, undefined]);
  });

  test('is not that of something else, nor a page to go to', () => {
    const reply = { ok: true, customer: { id: 'cus_1' }, accountId: 'a' };
    const { id, values } = write({
      path: '/accounts/7/charges',
      status: 303,
      replyHeaders: { location: '/done' },
      reply,
    });
    expect([id, Object.keys(values)]).toEqual([undefined, ['accountId', 'customer.id']]);
  });

  test('is exact, whether it is small or has 64 bits', () => {
    expect(write({ path: '/v1/charges', body: { amount: 100 }, reply: { id: 1 } }).id).toBe(shortHash('1'));
    expect(write({ reply: '{"id":9007199254740993}' }).id).toBe(shortHash('9007199254740993'));
  });

  test("may be another value, but no time, amount or request's id", () => {
    const reply = {
      receipt: 'r_88x21',
      at: '2027-01-02T10:00:00Z',
      created: 1798891200,
      amount: 250,
      requestId: 'req_77a1',
    };
    const { values } = write({ reply, replyHeaders: { 'request-id': 'req_77a1' } });
    expect(values).toEqual({ receipt: shortHash('r_88x21') });
  });

  test('may be a protobuf field that the request did not have', () => {
    const reply = frame(Buffer.concat([field(1, 'o-123456'), field(2, field(1, id))]));
    expect(write(grpc('0', { body: frame(field(1, 'o-123456')), reply })).values).toEqual({
      '2.1': shortHash(id),
    });
  });

  test("leaves none of the user's data in a path", () => {
    expect(JSON.stringify(write({ reply: { ok: 1, 'ann@pay.test': { id } } }))).not.toContain('ann');
  });
});

test.each([
  [
    'JSON',
    (trial, amount) => ({
      path: `/pay/${trial}`,
      body: { trial, amount, idempotencyKey: `${Math.random()}` },
    }),
  ],
  ['multipart', (trial, amount) => multipart(`b${Math.random()}`, 'order', `${trial} ${amount}`)],
  [
    'JSON-RPC',
    (trial, amount) => ({ body: rpc({ id: Math.random(), method: 'pay', params: [trial, amount] }) }),
  ],
  ['protobuf', (trial, amount) => grpc('0', { body: frame(field(1, `${trial} ${amount}`)) })],
])('content in %s is the same in two trials, and differs for another write', (_, request) => {
  const content = (...given) => write(request(...given)).content;
  expect(content('t0123456789ab', 5)).toBe(content('tba9876543210', 5));
  expect(content('t0123456789ab', 5)).not.toBe(content('t0123456789ab', 6));
});
