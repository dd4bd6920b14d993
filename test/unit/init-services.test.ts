import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { faultLines, proposeServiceFaults } from '../../dist/chaos/init/service-faults.js';
import { twoSagaLines } from '../../dist/chaos/init/two-sagas.js';
import { at } from '../support/journals.ts';
import { http, run } from '../support/observed.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();

/** A trial with one call, whose reply left room for a fault. */
function offering(line, offer, standIn?) {
  const saga = run('act', [http(line, { standIn })]);
  saga.add({ type: 'offer', at: at('act', 1, { call: line, nth: 1 }), ...offer });
  return saga.journal();
}

const refund = (word, standIn?) =>
  offering('POST /v1/refunds', { kind: 'pending-reply', mode: 'fails', word }, standIn);

function signals(...names) {
  const saga = run('act');
  for (const [index, activity] of names.entries()) {
    const occurrence = names.slice(0, index + 1).filter((each) => each === activity).length;
    saga.add({ type: 'message', at: at(activity, 1, { event: 'signal', occurrence }) });
  }
  return saga.journal();
}

function source(name, data) {
  writeFileSync(join(folder, name), JSON.stringify(data));
  return { shop: join(folder, name) };
}

const documentWith = (words) => ({
  openapi: '3.0.0',
  paths: {
    '/refunds': {
      post: {
        responses: {
          201: { content: { 'application/json': { schema: { $ref: '#/components/schemas/Refund' } } } },
        },
      },
    },
  },
  components: {
    schemas: { Refund: { allOf: [{ properties: { status: { type: 'string', enum: words } } }] } },
  },
});

describe('the faults of services', () => {
  test('are each turned on where their shape was seen, with the reason', async () => {
    const proposals = await proposeServiceFaults([
      refund('succeeded'),
      offering('POST /mails', { kind: 'partial-batch', mode: 'last' }),
      offering('GET /users', { kind: 'stale-read', onRetry: true }),
      signals('status', 'status'),
    ]);
    expect(faultLines(proposals, ['start-duplicate'])).toEqual([
      'faults: {',
      '  // GUESS: POST /v1/refunds answers with the status "succeeded", so it may also answer "pending".',
      "  'pending-reply': ['POST /v1/refunds'],",
      '  // The reply to POST /mails reports on each entry, so one may fail alone.',
      "  'partial-batch': ['POST /mails'],",
      "  // GUESS: GET /users can follow a write. Delete this if that service's reads never lag.",
      "  'stale-read': ['GET /users'],",
      '  // GUESS: status is sent more than once. Delete this if its sender keeps the order.',
      "  'message-swap': ['status'],",
      expect.stringContaining('// If your callers may send twice'),
      "  // 'start-duplicate': true,",
      '},',
    ]);
  });

  test('stay off for a plain "ok", a made-up reply, and two different messages', async () => {
    const journals = [
      refund('ok'),
      offering('GET /users', { kind: 'stale-read' }, { madeUp: true }),
      signals('add', 'pay'),
    ];
    expect(faultLines(await proposeServiceFaults(journals), ['start-duplicate'])).toEqual([
      expect.stringContaining('// If your callers may send twice'),
      "// faults: { 'start-duplicate': true },",
    ]);
  });

  test("take an OpenAPI document's words, and its word that nothing is ever pending", async () => {
    const proposed = (name, words) =>
      proposeServiceFaults([refund('done', { sampled: true })], source(name, documentWith(words)));
    expect(await proposed('slow.json', ['done', 'processing', 'declined'])).toEqual([
      {
        kind: 'pending-reply',
        setting: { 'POST /v1/refunds': { pending: 'processing', failed: 'declined' } },
        reasons: [expect.stringContaining('slow.json, POST /v1/refunds can be "processing"')],
      },
    ]);
    expect(await proposed('quick.json', ['done', 'declined'])).toEqual([]);
  });

  test("take a recording's words", async () => {
    const entry = (method, path, status) => ({
      request: { method, url: `https://shop${path}` },
      response: { status: 200, content: { text: JSON.stringify({ status }) } },
    });
    const entries = [
      entry('POST', '/v1/refunds', 'QUEUED'),
      entry('GET', '/v1/refunds/re_123', 'REJECTED'),
      entry('GET', '/v1/other', 'FAILED'),
    ];
    const [{ setting }] = await proposeServiceFaults(
      [refund('DONE', {})],
      source('shop.har', { log: { entries } }),
    );
    expect(setting).toEqual({ 'POST /v1/refunds': { pending: 'QUEUED', failed: 'REJECTED' } });
  });
});

describe('two sagas', () => {
  const LINE = "together: [['default', 'default']],";
  const clean = run('hold', [http('POST /holds', { body: { item: 'sku-1001' } })]).journal();
  const lines = (input, freshData?) =>
    twoSagaLines({ input, freshData, workflow: { args: [['orderId'], ['accountId']] } }, clean);

  test('are turned on where a write names what all trials share', () => {
    expect(lines("[{ orderId: trial, item: 'sku-1001', count: 2 }]")).toEqual([
      expect.stringContaining('what item names'),
      expect.anything(),
      LINE,
    ]);
    expect(lines('[trial, 7]', true)).toEqual([
      expect.stringContaining('what accountId names'),
      expect.anything(),
      LINE,
    ]);
  });

  test('are only offered where no write was seen to', () => {
    expect(lines("[{ orderId: trial, hotelId: 'ritz' }]")).toEqual([
      expect.stringContaining('the same hotelId'),
      `// ${LINE}`,
    ]);
  });

  test.each(['[{ orderId: trial, nights: 2 }]', "[{ orderId: 'one', item: 'sku-1001' }]"])(
    'are not proposed for %s',
    (input) => {
      expect(lines(input)).toEqual([]);
    },
  );
});
