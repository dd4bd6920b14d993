import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { cli, run } = commandIn(folder);
const KNOWN = join(folder, 'saga-chaos.known.json');
const useSuite = (bug) =>
  writeFileSync(
    join(folder, 'my shop.mjs'),
    `export { ${bug ? 'default' : 'handWritten as default'} } from ${JSON.stringify(resolve('dist/suites', bug ?? 'shop/variants.js'))};`,
  );

test('a finding is replayed, pinned, accepted and fixed', async () => {
  useSuite('bugs/no-idempotency-key.js');
  const found = await cli(['run', 'my shop.mjs', '--grep', 'charges:reset-peer.reply', '--reporter', 'json']);
  const [finding, ...others] = JSON.parse(found.stdout).findings;
  expect([found.exitCode, others]).toEqual([1, []]);
  expect(finding).toMatchObject({
    observed: '2 (1,999 + 1,999)',
    trials: { length: 2 },
    replay: `npx saga-chaos replay '${finding.trial}'`,
  });

  expect((await cli(['pin', finding.trial])).exitCode).toBe(0);
  expect((await cli(['accept', finding.id, '--reason', 'The gateway has no keys'])).exitCode).toBe(0);
  const accepted = await run(['run', 'my shop.mjs', '--pinned']);
  expect([accepted.exitCode, accepted.report.findings[0].accepted]).toEqual([0, 'The gateway has no keys']);

  const known = JSON.parse(readFileSync(KNOWN, 'utf8'));
  known.accepted = [];
  known.pinned[0].plan.faults[0].at.call = 'POST /moved';
  writeFileSync(KNOWN, JSON.stringify(known));

  useSuite();
  const fixed = await cli(['replay', finding.trial, '--repeat', '2']);
  expect(fixed.stdout).toContain(`fixed: ${finding.trial}`);
  expect(fixed.exitCode).toBe(0);

  // A replay of one trial does not make --last-failed forget the others.
  useSuite('bugs/no-idempotency-key.js');
  const again = await run(['run', '--last-failed', '--repeat', '1']);
  expect([again.exitCode, again.report.replayed.map(({ result }) => result)]).toEqual([
    1,
    Array(2).fill('still there'),
  ]);

  useSuite();
  const stale = await run(['run', 'my shop.mjs', '--pinned']);
  expect([stale.exitCode, stale.stdout]).toEqual([
    3,
    expect.stringContaining('called POST /charges instead'),
  ]);
});
