import { expect, test } from 'vitest';
import { firstStart, USERS } from './new-machine.ts';

test.each(USERS)('on a machine with no Postgres, %s gets one that finds all its files', async (who) => {
  const { said, answers } = await firstStart('postgres', who);
  expect(said).toContain('Installing Postgres 18.6 from conda-forge');
  expect(answers).toEqual({
    version: '18.6',
    timeZone: '2020-01-01 09:00:00',
    extension: '0cc175b9c0f1b6a831c399e269772661',
    dictionary: "'refund':2",
    outputPlugin: 'loaded',
    // Root's server runs as `nobody`.
    home: who === 'root' ? 'closed' : 'open',
  });
});
