// The last item of a loop is judged as the first is.
import { expect, test } from 'vitest';
import { against, http, run, told } from '../support/observed.ts';

const ITEMS = Array.from({ length: 40 }, (_, index) => `item${index}`);
const sending = (saga, items) =>
  saga.run(
    'send',
    items.map((item) => http('POST /lines', { body: { item } })),
  );
const clean = (items) => sending(run('list', [http('GET /items')]), items);
const misled = (items) =>
  sending(run('list', [http('GET /items', { lose: 'reply' })], { swallows: true }), items);

test('other contents are noticed in any one of many writes', () => {
  const changed = ITEMS.map((_, index) => told(against(clean(ITEMS), misled(ITEMS.with(index, 'default')))));
  expect(changed).toEqual(ITEMS.map(() => ['extra? POST /lines']));
  expect(told(against(clean(ITEMS), misled(ITEMS.toReversed())))).toEqual([]);
});

test('so is one content that is sent in the place of another', () => {
  expect(told(against(clean(['a', 'a', 'b']), misled(['a', 'b', 'b'])))).toEqual(['extra? POST /lines']);
  expect(told(against(clean(['a', 'a', 'b']), misled(['b', 'a', 'a'])))).toEqual([]);
});

test('an id that a clean trial was told too acquits no repeat, however many came before it', () => {
  const add = (item, more) =>
    http('POST /lines', { body: { item }, reply: { id: `sku_${item.slice(4)}00` }, ...more });
  const loop = (items) =>
    items.reduce((saga, item) => saga.run('add', [add(item)], { args: item }), run('start'));
  const [last] = ITEMS.slice(-1);
  const repeated = loop(ITEMS.slice(0, -1))
    .run('add', [add(last, { lose: 'reply' })], { args: last })
    .run('add', [add(last)], { args: last });
  expect(told(against(loop(ITEMS), repeated))).toEqual(['once/add']);
});
