import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { printable, shellWord } from '../../dist/chaos/core/printable.js';
import { httpCallName } from '../../dist/chaos/protocols/http/http.js';
import { sqlCallName } from '../../dist/chaos/protocols/postgres/statements.js';

test.each([
  ['/v1/charges?amount=5', 'POST /v1/charges'],
  ['/charges/ch_7/refund', 'POST /charges/:id/refund'],
  ['/orders/order-tab/items/17', 'POST /orders/:id/items/:id'],
  ['/oauth2/charges/ch_3Nq8x2/refunds', 'POST /oauth2/charges/:id/refunds'],
  ['/holds/6f1c0c0e-8f0b-4d57-9a43-0d6a3c1f2b7e', 'POST /holds/:id'],
])('the call to %s is named the same in every trial', (path, name) => {
  expect(httpCallName('POST', path, 'tab')).toBe(name);
});

test.each([
  ['COMMIT;', 'commit'],
  ['select app.add_event($1)', 'select app.add_event'],
  ['/* from x */ INSERT INTO "app"."orders" VALUES ($1)', 'insert app.orders'],
  ["select 'from secret' from stock -- note", 'select stock'],
])('the statement %s is named %s', (text, name) => {
  expect(sqlCallName(text)).toBe(name);
});

test("users' text stays text in a printed command and on the terminal", () => {
  const text = `a b'c "$(echo d)" \`e\`; *`;
  expect(execaSync('sh', ['-c', `printf %s ${shellWord(text)}`]).stdout).toBe(text);
  expect(printable('a\x1b[2J\r\n::error::b')).toBe('a [2J ::error::b');
});
