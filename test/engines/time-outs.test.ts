import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const env = { MARKS: scratchFolder() };

async function scenesOn(engine) {
  const { stdout } = await execaNode(
    fixture('engines/run-inputs.js'),
    [fixture('engines/time-outs.ts'), engine],
    { env },
  );
  const lines = stdout.split('\n').map((line) => JSON.parse(line));
  return Object.fromEntries(lines.map(({ name, ...seen }) => [name, seen]));
}

test('time-outs and late messages look the same to a workflow and its client on both engines', async () => {
  const real = await scenesOn('temporal');
  expect(Object.keys(real)).toHaveLength(17);
  expect(real['local total time-out'].error.at(-1).timeoutType).toBe('SCHEDULE_TO_CLOSE');
  expect(real['signal in the last task']).toEqual({ result: ['late'] });
  expect(await scenesOn('simulated')).toEqual(real);
});
