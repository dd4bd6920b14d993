// A slice of `npm run bench:engines`.
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { fixture } from '../support/cli.ts';

const compare = (flags, env) => execaNode('dist/bench/engines.js', flags, { env, reject: false });

test('generated workflows give the same commands and outcomes on both engines', async () => {
  const { exitCode, stdout } = await compare(['--count', '40']);
  expect(exitCode, stdout).toBe(0);
});

test('and differ on a simulator that is broken', async () => {
  const env = {
    BREAK: 'retries never happen',
    NODE_OPTIONS: `--import=${fixture('engines/break-simulator.js')}`,
  };
  expect((await compare(['--count', '6'], env)).exitCode).toBe(1);
});
