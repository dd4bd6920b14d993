import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { pythonEnvironment } from '../support/python.ts';
import { scratchFolder } from '../support/servers.ts';
import { adviceIn, firedKinds, SALE_ADVICE, serviceSearch } from '../support/service-faults.ts';

const parent = scratchFolder();
const search = serviceSearch(parent);

describe.each(['TypeScript', 'Python'])('on Temporal, in %s', (language) => {
  async function searchOf(workflow, flawed) {
    const python =
      language === 'Python' &&
      join(await pythonEnvironment(fixture('python/requirements.txt')), 'bin/python');
    return search(`${language}-${workflow}-${flawed}`, { workflow, flawed, python });
  }

  test('each reply that is believed too readily is found', async () => {
    const { report, stdout } = await searchOf('sale', true);
    expect(adviceIn(report), stdout).toEqual(SALE_ADVICE);
  });

  test("a web server's swapped webhooks are found", async () => {
    const { report, stdout } = await searchOf('billing', true);
    expect(Object.keys(adviceIn(report)), stdout).toEqual(['recovers/payment']);
  });

  test.each([
    ['sale', ['added-field', 'partial-batch', 'pending-reply', 'stale-read']],
    ['billing', ['message-delay', 'message-swap']],
  ])('the corrected %s passes', async (workflow, kinds) => {
    const { exitCode, report, stdout } = await searchOf(workflow, false);
    expect([exitCode, firedKinds(report)], stdout).toEqual([0, expect.arrayContaining(kinds)]);
  });
});

test('the summary names the faults that could apply and are off, and one that is on in vain', async () => {
  const faults = { 'pending-reply': ['POST /charges'], 'message-swap': true };
  const { report } = await search(
    'off',
    { workflow: 'sale', flawed: false, faults },
    '--engine',
    'simulated',
  );
  expect(report.suites[0].notes).toEqual(
    expect.arrayContaining([
      expect.stringContaining('pending-reply could apply and is off at: POST /refunds.'),
      expect.stringContaining('partial-batch could apply and is off at: POST /messages.'),
      expect.stringContaining('stale-read could apply and is off at: GET /profiles/:id, GET /customers.'),
      'message-swap is on, but found no point.',
    ]),
  );
  expect(firedKinds(report)).toEqual(['added-field', 'fail', 'pending-reply', 'refuse']);
});

test('init turns on the faults whose shapes it sees, and the search then finds what they show', async () => {
  const copied = (file) => readFileSync(fixture(`services/${file}`), 'utf8');
  const folder = project(parent, {
    'src/workflows.ts': copied('workflows.ts'),
    'src/activities.ts': copied('activities.ts'),
    'sale.suite.ts': `export default {
      workflowsPath: './src/workflows.ts', workflow: 'sale', stubs: { charge: {} },
      webServer: { command: 'node server.mjs', urlVariable: 'SHOP_URL', cwd: ${JSON.stringify(fixture('services'))} },
      input: (trial) => [{ order: trial, flawed: true }],
    };`,
  });
  const { cli, run } = commandIn(folder);
  const { exitCode, stderr } = await cli(['init', '--again']);
  expect(exitCode, stderr).toBe(0);
  expect(readFileSync(join(folder, 'sale.suite.ts'), 'utf8')).toMatch(
    /'pending-reply': \['POST \/charges', 'POST \/refunds'\][^]*'partial-batch': \['POST \/messages'\][^]*'stale-read'/,
  );
  const { report } = await run(['run', '--grep', 'pending-reply', '--repeat=1']);
  expect(report.findings.map(({ why }) => why).join()).toContain('POST /charges was answered "pending"');
});
