import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { errorText } from '../../dist/chaos/reports/error-text.js';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const many = (line) => Array.from({ length: 300 }, (_, index) => line(index));

test('a short error stays whole', () => {
  expect(errorText('one\ntwo', folder)).toBe('one\ntwo');
});

test.each([
  [
    'TypeError: no such table',
    (cause) => [
      ...many((n) => `starting ${n}`),
      cause,
      ...many((n) => `    at f (/a.js:${n}:1)`),
      'Node.js v20.1.0',
    ],
  ],
  [
    'KeyError: 7',
    (cause) => ['Traceback (most recent call last):', ...many((n) => `  File "a.py", line ${n}`), cause],
  ],
  [
    'a.ts(1,1): error TS2304: no name',
    (cause) => [...many((n) => `> step ${n}`), cause, ...many((n) => `npm warn ${n}`)],
  ],
])('a long one keeps its first line and "%s", and the log has it all', (cause, around) => {
  const text = ['the worker ended:', ...around(cause)].join('\n');
  const lines = errorText(text, folder).split('\n');
  expect([lines.length, lines[0], lines.includes(cause)]).toEqual([6, 'the worker ended:', true]);
  expect(readFileSync(join(folder, 'logs/error.log'), 'utf8')).toBe(`${text}\n`);
});
