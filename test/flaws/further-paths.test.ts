import { describe, test } from 'vitest';
import { commandIn, descendantsOf, fixture, survivorsOf } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { start, run } = commandIn(scratchFolder());
const ARGS = ['run', fixture('slow-events.ts'), '--grep', '-kill', '--repeat', '1'];

const kills = ({ trials }) =>
  trials
    .flatMap(({ id, verdict }) =>
      id.includes('event:') ? `${id.split(':').slice(2).join(':')} ${verdict}` : [],
    )
    .sort();
const VERDICTS = ['pay', 'reserve'].flatMap((step) => [
  `${step}.done:consumer-kill.after violated`,
  `${step}.done:consumer-kill.before passed`,
  `${step}.done:relay-kill passed`,
]);

describe.concurrent('slow trials that need the event path to themselves', () => {
  test('get further paths, with the same verdicts, and those leave no process behind', async ({ expect }) => {
    const { child, done } = start(ARGS);
    let family;
    const seen = async () =>
      (family = await descendantsOf(child.pid)).filter(({ command }) => command.includes('event-main'));
    await expect
      .poll(async () => (await seen()).length, { timeout: 300_000, interval: 1000 })
      .toBeGreaterThan(2);
    const { report } = await done;
    expect(kills(report)).toEqual(VERDICTS);
    expect(report.suites[0].notes.join()).toMatch(/\d trials? ran on further copies of the event path/);
    await expect.poll(() => survivorsOf(family)).toEqual([]);
  });

  test('stay on the first path if the suite cannot be set up twice', async ({ expect }) => {
    const { report } = await run(ARGS, { env: { ONLY_ONCE: '1' } });
    expect(kills(report)).toEqual(VERDICTS);
    expect(report.suites[0].notes.join()).toMatch(/could not be used.*its port is taken/);
  });
});
