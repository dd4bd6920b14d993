import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { JsonFeed } from '../../dist/chaos/protocols/json/json-feed.js';
import { jsonFormat } from '../../dist/chaos/run/stores/json-format.js';
import { inWords } from '../support/changes.ts';
import { scratchFolder } from '../support/servers.ts';

const file = join(scratchFolder(), 'bank.json');

test("a JSON file's changes are read as rows, once it is whole", () => {
  const feed = new JsonFeed(file, 'bank');
  const changesOf = (text) => (writeFileSync(file, text), inWords([{ rows: feed.read(true) }]).flat());
  const bank = (accounts, log) => JSON.stringify({ accounts, log });
  const [a, b] = [
    { id: 'a', balance: '10.5' },
    { id: 'b', balance: 3 },
  ];

  expect(changesOf(`\ufeff${bank([a, b], [])}`)).toEqual([]);
  expect(changesOf('{"accounts": [')).toEqual([]);
  expect(changesOf(bank([b, { ...a, balance: '9.4' }], ['paid']))).toEqual([
    'update bank.accounts#1 balance=-1.1',
    'insert bank.log#2',
  ]);
  expect(changesOf(bank([b], ['paid', 'paid']))).toEqual(['delete bank.accounts#1', 'insert bank.log#2']);
});

test('a file that is not JSON is refused by name', () => {
  writeFileSync(file, 'a,b\n1,2\n');
  expect(() => jsonFormat.original(file)).toThrow(`json: ${file} is not a JSON file`);
});
