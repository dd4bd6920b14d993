import { join } from 'node:path';
import { describe, test } from 'vitest';
import { commandIn, fixture, readReport } from '../support/cli.ts';
import { listen } from '../support/listen.ts';
import { scratchFolder } from '../support/servers.ts';

const cwd = scratchFolder();

describe.concurrent('a run ends with the cause, and the trials so far,', () => {
  test.for([
    ['past the limit of points', 'points', 2, 'over 2000 attempts and calls', 0],
    ['past the limit of a body', 'body', 2, 'up to 32 MB', 0],
    ['on a taken port', 'port', 2, 'something already answers', 0],
    ['on a full disk', 'disk', 3, 'no space left', 2],
    ['when its suite calls process.exit', 'exit', 3, 'called process.exit(0)', 2],
    ['when an activity never returns', 'hang', 1, 'act did not return', 2],
  ])('%s', async ([, EXCESS, code, cause, trials], { expect, onTestFinished }) => {
    const { server, url } = await listen({}, (_, response) => response.end());
    onTestFinished(() => server.close());
    const OUTPUT = join(cwd, EXCESS);
    const flags = [
      '--grep',
      'act:fail.before',
      '--concurrency',
      '1',
      '--bail',
      '--repeat',
      '1',
      '--output',
      OUTPUT,
    ];
    const { exitCode, all } = await commandIn(cwd).cli(['run', fixture('excess.ts'), ...flags], {
      env: { EXCESS, OUTPUT, PORT: new URL(url).port },
      all: true,
    });
    expect([exitCode, all]).toEqual([code, expect.stringContaining(cause)]);
    expect(readReport(OUTPUT)).toMatchObject({ exitCode: code, trials: { length: trials } });
  });
});
