import { expect, test } from 'vitest';
import { pointId } from '../../dist/chaos/core/plan.js';
import { FileWatch } from '../../dist/chaos/trial/stores/file-watch.js';
import { at } from '../support/journals.ts';

function bed() {
  const [unread, told] = [[], []];
  const watch = new FileWatch({
    changed: (writer, [{ table }]) => told.push(`${table}: ${pointId(writer.at)}`),
    unsure: (writers, table) => told.push(`${table}: ${writers.map(({ at }) => at.activity).join(' or ')}`),
  });
  watch.feeds.push({ read: (wanted) => unread.splice(0).filter(() => wanted) });
  const start = (activity, calls = []) =>
    watch.admit({ trial: 't', at: at(activity), openCalls: () => [...calls] });
  return { watch, told, start, write: (table) => unread.push({ table, after: {} }) };
}
const [PAY, SHIP] = [at('pay'), at('ship')].map(pointId);

test("a change is that of the attempt that ran, or of its request, and otherwise nobody's", async () => {
  const { watch, told, start, write } = bed();
  const [calls, request] = [[], at('pay', 1, { call: 'POST /pay', nth: 1 })];
  write('seeds');
  const end = await start('pay', calls);
  write('orders');
  calls.push({});
  const answered = watch.add({ trial: 't', at: request });
  write('payments');
  answered();
  calls.pop();
  write('receipts');
  end();
  expect(told).toEqual([`orders: ${PAY}`, `payments: ${pointId(request)}`, `receipts: ${PAY}`]);
});

test('a change while two branches run is unsure, and from then on they take turns', async () => {
  const { told, start, write } = bed();
  const ends = [await start('pay'), await start('ship')];
  write('orders');
  for (const end of ends) end();

  const paid = await start('pay');
  const shipping = start('ship');
  write('orders');
  paid();
  const shipped = await shipping;
  write('orders');
  shipped();
  expect(told).toEqual(['orders: pay or ship', `orders: ${PAY}`, `orders: ${SHIP}`]);
});

test('a branch that waits for a call all the while is not suspected', async () => {
  const { told, start, write } = bed();
  await start('pay', [{}]);
  const shipped = await start('ship');
  write('orders');
  shipped();
  expect(told).toEqual([`orders: ${SHIP}`]);
});
