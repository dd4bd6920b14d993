import { describe, expect, test } from 'vitest';
import { firstStart, USERS } from './new-machine.ts';

describe.each(USERS)('on a machine with no servers, %s', (who) => {
  test.each([
    ['Redis', { version: '8.8.0' }],
    ['MySQL', { version: '8.4.2' }],
    ['SQLite', { made: true }],
    ['Temporal', { status: 'RUNNING' }],
    ['Toxiproxy', { version: '2.11.0' }],
    ['RabbitMQ', { version: '4.2.5' }],
  ])('gets %s', async (name, expected) => {
    const { said, answers } = await firstStart(name.toLowerCase(), who);
    expect([said, answers]).toEqual([expect.stringContaining(`Installing ${name} `), expected]);
  });
});
