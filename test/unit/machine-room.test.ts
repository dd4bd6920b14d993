import { expect, test } from 'vitest';
import { watchRoom } from '../../dist/chaos/engines/command/machine-room.js';

const GB = 2 ** 30;

test.each([
  ['an idle machine', { atMs: 2000, idleMs: 3000 }, true],
  ['a busy one', { atMs: 2000, idleMs: 500 }, false],
  ['one that is short of memory', { atMs: 2000, idleMs: 3000, freeBytes: GB }, false],
  ['one that has only just been looked at', { atMs: 100, idleMs: 200 }, false],
])('whether %s has room for a further worker', (_, later, expected) => {
  let load = { atMs: 0, idleMs: 0, cores: 2, freeBytes: 8 * GB };
  const hasRoom = watchRoom(() => load);
  load = { ...load, ...later };
  expect([hasRoom(), hasRoom()]).toEqual([expected, false]);
});
