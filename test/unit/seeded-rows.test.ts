import { expect, test } from 'vitest';
import { inputCodes } from '../../dist/chaos/init/inputs.js';
import { seededValues } from '../../dist/chaos/init/seeded-rows.js';

const table = (name, rows, keys = ['id']) => ({ name, keys, references: {}, rows });
const first = (fields, tables, calls = []) =>
  Object.fromEntries(seededValues(fields, tables, calls)[0] ?? []);

const COMPANIES = table('companies', [{ id: 'c1' }, { id: 'c2' }]);
const POSTS = table('Post', [{ id: 'p1', company_id: 'c2', title: 'Hello' }]);

test('ids that one row has are taken from that row, so that they belong together', () => {
  expect(first(['postId', 'companyId', 'title'], [COMPANIES, POSTS])).toEqual({
    postId: 'p1',
    companyId: 'c2',
  });
});

test('two fields for one table name two rows', () => {
  expect(first(['fromCompanyId', 'toCompanyId'], [COMPANIES])).toEqual({
    fromCompanyId: 'c1',
    toCompanyId: 'c2',
  });
});

test('a bare id is that of the table which the saga went to', () => {
  expect(first(['id'], [COMPANIES, POSTS], ['select Post'])).toEqual({ id: 'p1' });
  expect(first(['id'], [COMPANIES, POSTS])).toEqual({});
});

test('a unique column names a row too, and a number stays text where the input has text', () => {
  const values = seededValues(
    ['orderId', 'sku', 'shopId'],
    [table('stock', [{ sku: 'MUG', shop_id: 7 }], ['sku'])],
    [],
  );
  const args = [['order', { orderId: 'example', sku: 'example', shopId: 'example' }]];
  expect(inputCodes(args, false, values[0])[0]).toBe("[{ orderId: trial, sku: 'MUG', shopId: '7' }]");
});
