import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { causeId } from '../../dist/chaos/core/finding.js';
import { acceptance } from '../../dist/chaos/run/accept.js';
import { historyFromJSON } from '../../dist/chaos/store/history-json.js';
import { Secrets } from '../../dist/chaos/store/secrets.js';
import { watchCredentials } from '../../dist/chaos/worker/hooks/credentials.js';

afterEach(() => void vi.unstubAllEnvs());

const stars = (text) => '*'.repeat(text.length);
const escaped = (text) => JSON.stringify(text).slice(1, -1);
/** A protobuf field of under 128 bytes. */
const field = (number, ...parts) => {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([number * 8 + 2, bytes.length]), bytes]);
};

const FORMS = [
  ['postgres://app:', 's3cr&t:w0rd', '@db/shop'],
  ['postgres://app:', 'p@ss/w#r?d', '@db:5432/shop?user=a@b'],
  ['amqp://me@shop.example:', '12/34', '@broker'],
  ['redis://:', 'hunter2', '@cache'],
  ['https://x-access-token:', 'abc', '@git.example/@scope/repo'],
  ['https://', 'ghp_0a1B2c3D4e5F6g7H8i9J', '@git.example'],
  ['host=db\npassword=', 'hunter2', ' user=app'],
  ['PGPASSWORD=', 'Pa$$w0rd', ''],
  ['Server=db;Pwd=', 'x', ';Uid=app'],
  ['password="', 'x', '"'],
  ["password = '", 'two words', "' user=app"],
  ['{"client_secret": "', String.raw`a\"b\\`, '","user":"ann"}'],
  ["{ accessToken: '", 'a"b', "', user: 'ann' }"],
  ["Map(1) { 'x-amz-security-token' => '", 'abc', "' }"],
  ['{"set-cookie":["', 'sid=1; Path=/', '"]}'],
  ['GET /v1?api_key=', 'abc', '&page=2'],
  ['GET /v1?page=2&key=', 'AIzaSy0a1b2c', ' failed'],
  ['GET /blob?X-Amz-Signature=', '0a1b2c3d4e5f', ''],
  ['(token=', 'abc', '), then'],
  ['\r\nx-goog-api-key: ', 'AIzaSy0a1b2c', '\r\n'],
  ['Ocp-Apim-Subscription-Key: ', '0a1b2c3d', ''],
  ['Cookie: ', 'a=1; b=2', '\nHost: shop'],
  ['\r\nAuthorization: Basic ', 'YTpi', '\r\n'],
  ['refused Basic ', 'YW5uOmh1bnRlcjI=', ' twice'],
  ['{"authorization":"Bearer ', 'ey.J-0', '"}'],
  ['sent Bearer ', 'abc', ', in vain'],
];

test.each(FORMS)('%j is followed by a mask, also in JSON and in JSON inside JSON', (lead, secret, rest) => {
  for (const encode of [String, escaped, (text) => escaped(escaped(text))]) {
    expect(new Secrets().mask(encode(lead + secret + rest))).toBe(
      encode(lead) + stars(encode(secret)) + encode(rest),
    );
  }
});

test.each(FORMS)(
  '%j is followed by a mask in protobuf, which spares the next field',
  (lead, secret, rest) => {
    const message = (value) => field(2, field(1, lead + value + rest), field(6, 'x'.repeat(66)));
    expect(new Secrets().maskBytes(message(secret))).toEqual(message(stars(secret)));
  },
);

test.each([
  ['{"password":123456,"token":120}', '{"password":999999,"token":120}'],
  ['next=%2Fv1%3Fapi_key%3Da%2Bb%26page%3D2', 'next=%2Fv1%3Fapi_key%3D*****%26page%3D2'],
  ['%257B%2522token%2522%253A%2522abc%2522%257D', '%257B%2522token%2522%253A%2522***%2522%257D'],
  ['db=redis%3A%2F%2Fapp%3Ahunter2%40cache', 'db=redis%3A%2F%2Fapp%3A*******%40cache'],
  ['a://u:x@h,b://u:y@h', 'a://u:*@h,b://u:*@h'],
  [`data: ${btoa('{"apiKey":"abc"}')}`, `data: ${btoa('{"apiKey":"***"}')}`],
  [inspect({ 'x-api-key': 'abc' }, { colors: true }), inspect({ 'x-api-key': '***' }, { colors: true })],
  [String.raw`{"cut":"{\"token\":\"ab","n":1}`, String.raw`{"cut":"{\"token\":\"**","n":1}`],
  [`{"cut":"token='ab","next":"it's"}`, `{"cut":"token='**","next":"it's"}`],
])('%j becomes %j', (text, masked) => expect(new Secrets().mask(text)).toBe(masked));

test.each([
  '{"idempotencyKey":"0a1b2c3d4e5f","Idempotency-Token":"0a1b2c3d4e5f","key":"order-1234567"}',
  '{"tokens":120,"max_tokens":"4096","nextPageToken":"0a1b2c3d","token":"t0123456789ab"}',
  'total_tokens: 120 max_tokens=4096 token=7 GET /charges?idempotency_key=0a1b2c3d4e5f',
  '{"password":null,"secret":true,"credentials":{"user":"ann"},"prompt":"Enter password: ","n":1}',
  'saga-chaos replay shop/default/refreshToken:post-oauth2-token:reset-peer.reply',
  'refreshToken: ApplicationFailure. The password reset failed. password: required',
  'A Bearer token is missing from the Basic plan. if (token === other) bypass=1',
  'http://localhost:3000/users/ann@shop.example file:///app/node_modules/@temporalio/worker.js:1:2',
  'postgres://app@db:5432/shop https://shop.example/@ann',
])('%j stays readable', (text) => expect(new Secrets().mask(text)).toBe(text));

test('masked JSON is as long as it was, and has the same shape', () => {
  const pieces = [
    ...'"\'`\\:=,{}[] \n@/&1é',
    'password',
    'cookie',
    'token',
    'Bearer ',
    'a://u:',
    '%3D',
    '%22',
    'x',
  ];
  const text = fc
    .array(fc.constantFrom(...pieces), { size: 'medium', maxLength: 8 })
    .map((all) => all.join(''));
  const leaf = fc.oneof(text, fc.integer(), fc.constant(null));
  const flat = fc.dictionary(fc.constantFrom('password', 'token', 'a', 'b'), fc.oneof(leaf, fc.array(leaf)));
  const value = fc.array(fc.oneof(leaf, flat, flat.map(JSON.stringify)));
  const shape = (json) => JSON.parse(json, (_, each) => (typeof each === 'object' ? each : typeof each));
  const { mask } = new Secrets();
  fc.assert(
    fc.property(value, fc.constantFrom(0, 2), (data, indent) => {
      const json = JSON.stringify(data, null, indent);
      expect([mask(json).length, shape(mask(json))]).toEqual([json.length, shape(json)]);
    }),
    { numRuns: 2000, seed: 1 },
  );
});

test("a secret variable's value is masked in every spelling", () => {
  const secret = String.raw`pä"s's\ w0rd/`;
  vi.stubEnv('STRIPE_KEY', secret);
  const { mask, maskBytes } = new Secrets();
  for (const spelling of [secret, escaped(secret), escaped(escaped(secret)), encodeURIComponent(secret)]) {
    expect(mask(`bad ${spelling}.`)).toBe(`bad ${stars(spelling)}.`);
    expect(String(maskBytes(Buffer.from(spelling)))).toBe(stars(Buffer.from(spelling)));
  }
  expect(mask(Buffer.from(`ann:${secret}`).toString('base64'))).toBe('YW5uOn******************');
});

test('of the environment, only what is named secret and is unlike ordinary text is masked', () => {
  const secrets = new Secrets();
  const env = {
    PGPASSWORD: 'postgres',
    POSTGRES_PASSWORD: 'saga-chaos',
    USE_AUTH: 'true',
    MAX_TOKENS: '100000000000',
    TOKEN_URL: 'https://shop.example/v2',
    PWD: '/home/ann2/shop',
    DB_PASS: 'hunter2',
    SECRET_KEY_BASE: 'first-line-0a1b\nsecond-line-2c3d',
    CLOUD_CREDENTIALS: '{"type":"service_account","private_key":"0a1b2c3d"}',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  secrets.readEnvironment();
  expect(Object.values(env).map(secrets.mask)).toEqual([
    ...Object.values(env).slice(0, 6),
    '*******',
    '***************\n****************',
    '{"type":"service_account","private_key":"********"}',
  ]);
});

test("a header's value is masked wherever it turns up, unless it is short or a trial's identity", () => {
  const secrets = new Secrets();
  const headers = ['Bearer none', 'Token t0123456789ab', 'theme=dark; sid=0a1b2c3d4e5f'];
  [...headers, `Basic ${btoa('ann:hunter2')}`].forEach(secrets.add);
  expect(secrets.mask('none t0123456789ab dark 0a1b2c3d4e5f hunter2')).toBe(
    'none t0123456789ab dark ************ *******',
  );
});

test('a worker tells of the headers that carry credentials, and of no others', async () => {
  const server = createServer((_, response) => response.end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const tell = vi.fn();
  watchCredentials(tell);
  tell.mockClear();
  const secret = [
    'x-goog-api-key',
    'Ocp-Apim-Subscription-Key',
    'x-amz-security-token',
    'X-Shop-Key',
    'X-Auth',
  ];
  const names = [...secret, 'Idempotency-Key', 'X-Partition-Key', 'X-Max-Tokens', 'X-Author'];
  await fetch(`http://127.0.0.1:${server.address().port}`, { headers: names.map((name) => [name, name]) });
  expect(tell.mock.calls.flat()).toEqual(secret);
});

test('a key is masked with its punctuation, and never in the names that plans are made of', () => {
  const secrets = new Secrets();
  ['k3!Zq8#Lm2$Xv9', 'chargeCardV2'].forEach(secrets.add);
  const names = {
    at: { activity: 'chargeCardV2' },
    plan: { input: 'chargeCardV2' },
    steps: { issueToken: 'revokeToken' },
  };
  const state = { producer: { name: 'chargeCardV2', password: 'x', tokens: 3 } };
  expect(secrets.masked({ ...names, error: 'k3!Zq8#Lm2$Xv9 chargeCardV2', state })).toEqual({
    ...names,
    error: '************** ************',
    state: { producer: { name: '************', password: '*', tokens: 3 } },
  });
});

test('a history has its payloads masked and nothing else changed, and still parses', () => {
  const recorded = readFileSync(new URL('../histories/order-success.json', import.meta.url), 'utf8');
  const historyWith = (password, key) => {
    const history = JSON.parse(recorded);
    const started = history.events[0].workflowExecutionStartedEventAttributes;
    const payload = (value) => ({ ...started.input.payloads[0], data: btoa(JSON.stringify(value)) });
    started.input.payloads.push(payload({ password }));
    started.header = { fields: { 'api-key': payload(key) } };
    return history;
  };
  const masked = new Secrets().maskedHistory(historyWith('x', '0a1b2c3d4e5f'));
  expect(masked).toEqual(historyWith('*', '************'));
  expect(historyFromJSON(masked).events).toHaveLength(masked.events.length);
});

// A search that went back over the text would take hours on these, and so meet the test's time limit.
test.each([
  'a',
  ' ',
  '\\',
  'token',
  "token='\\",
  '?key=',
  'a://u:',
  'eyJ',
  '%3A',
  'http://a/',
  'http://a/xQwRtZpLmKjHgFdSb ',
])('a log of 10 MB of %j is masked', (piece) => {
  const log = `password="x" ${piece.repeat(10_000_000 / piece.length)}`;
  const masked = new Secrets().mask(log);
  expect([masked.slice(0, 12), masked.length]).toEqual(['password="*"', log.length]);
});

const KEY = 'xQwRtZpLmKjHgFdSbVcNaEuY';
const UUID = '3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c';

test.each([
  ['https://hooks.example.test/services/T000/B000/', KEY, ' failed'],
  ['https://chat.example.test/', 'bot123456:ABC-DEF1234ghIkl-zyx57W2v1u123ew11', '/sendMessage?text=hi'],
  ['wss://chat.example.test:8443/', '0a1b2c3d4e5f60718293a4b5c6d7e8f9', '.'],
  [String.raw`https:\/\/chat.example.test\/hooks\/`, KEY, ''],
  ['to=https%3A%2F%2Fchat.example.test%2Fhooks%2F', KEY, '&page=2'],
])("%j is followed by a mask, as the URL's path has a key", (lead, secret, rest) => {
  expect(new Secrets().mask(lead + secret + rest)).toBe(lead + stars(secret) + rest);
});

test("a URL's key is also masked where the same text has only the path", () => {
  const error = (key) => `{ path: '/hooks/${key}', url: 'https://chat.example.test/hooks/${key}' }`;
  expect(new Secrets().mask(error(KEY))).toBe(error(stars(KEY)));
});

test.each([
  '/v1/payment_intents/confirm',
  '/api/getCustomerByEmailAddress',
  '/api-v2-eu-west-1-orders/shipping-confirmations.json',
  '/invoices/INV-2024-000123456',
  `/orders/${UUID}/items/12345678901234567890`,
  '/carts/cart-t0123456789ab-checkout',
  '/orders.v1.OrderService/CreateShipmentLabel',
  '/wiki/%D0%B7%D0%B0%D0%BA%D0%B0%D0%B7%D1%8B%D0%B7%D0%B0%D0%BA%D0%B0%D0%B7',
])('the path %s stays readable', (path) => {
  const { mask, callName } = new Secrets();
  expect([mask(`https://shop.example${path}`), callName(`POST ${path}`)]).toEqual([
    `https://shop.example${path}`,
    `POST ${path}`,
  ]);
});

test('over 99 in 100 random keys of 24 letters and digits are known by their form', () => {
  const alphabet = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
  const keys = Array.from({ length: 2000 }, (_, seed) =>
    [...hash('sha256', `${seed}`, 'buffer').subarray(0, 24)].map((byte) => alphabet[byte % 62]).join(''),
  );
  const { mask } = new Secrets();
  expect(keys.filter((key) => mask(`https://chat.example.test/${key}`).includes(key)).length).toBeLessThan(
    20,
  );
});

test('of a URL in a setting, a short code and a UUID are secrets too, but only in a path', () => {
  const secrets = new Secrets();
  secrets.addSettings({ HOOKS: `["https://a.example/catch/o8t9x2p/","https://b.example/ping/${UUID}"]` });
  expect(secrets.mask(`/catch/o8t9x2p/ /ping/${UUID} id ${UUID}`)).toBe(
    `/catch/*******/ /ping/${stars(UUID)} id ${UUID}`,
  );
});

test('two webhooks have two names, which are the same in every run', () => {
  const names = [KEY, KEY.replace('x', 'z'), KEY].map((key) => new Secrets().callName(`POST /hooks/${key}`));
  expect(names[0]).toMatch(/^POST \/hooks\/:secret-[\da-f]{6}$/);
  expect([names[1] === names[0], names[2], new Secrets().callName(names[0])]).toEqual([
    false,
    names[0],
    names[0],
  ]);
});

test('what a path has in every trial is a secret, and what changes is an id', () => {
  const secrets = new Secrets();
  const [first, second] = ['Zk83jfQp0Lm27XbRt5Wn9', 'pTq7Lw2ZxKv9RmB4nHs6J'];
  const text = `${KEY} ${first} ${second}`;
  secrets.addSegments('pay', 't1', [KEY, first]);
  expect(secrets.mask(text)).toBe(`${stars(KEY)} ${stars(first)} ${second}`);
  secrets.addSegments('pay', 't2', [KEY, second]);
  expect(secrets.mask(text)).toBe(`${stars(KEY)} ${first} ${second}`);
});

test('a finding that was accepted with the secret in its cause stays accepted, for that secret only', () => {
  const cause = (call) =>
    causeId({ faults: [{ kind: 'reset-peer', side: 'reply', at: { activity: 'pay', call } }] });
  const finding = {
    id: 'a',
    steps: [],
    alsoBreaks: [],
    causedBy: [cause(new Secrets().callName(`POST /hooks/${KEY}`))],
  };
  const acceptedFor = (key) =>
    acceptance(
      { accepted: [{ ...finding, finding: 'a', causedBy: [cause(`POST /hooks/${key}`)], reason: 'known' }] },
      finding,
    ).accepted;
  expect([acceptedFor(KEY), acceptedFor(`${KEY}z`)]).toEqual(['known', undefined]);
});
