// docs/stand-ins.md, from the application to a search that passes.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();
const guide = readFileSync('docs/stand-ins.md', 'utf8');
const files = [...guide.matchAll(/```\w+\n(?:\/\/|--) ([\w./-]+)\n(.*?)```/gs)].map(([, file, text]) => [
  file,
  text,
]);
const blockAfter = (heading, language) =>
  new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms').exec(guide.slice(guide.indexOf(heading)))[1];
const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

test('init writes the stand-in, the search finds the double charge, and the fix passes once the question is answered', async () => {
  const folder = project(parent, Object.fromEntries(files));
  symlinkSync(resolve('node_modules/pg'), join(folder, 'node_modules/pg'));
  const { cli, run } = commandIn(folder);
  const pinned = [
    { kind: 'reset-peer', at: at('chargeCard', 1, { call: 'POST /v1/charges', nth: 1 }), side: 'reply' },
    { kind: 'refuse', at: at('chargeCard'), side: 'before' },
  ].map((fault) => ({ suite: 'subscribe', plan: { input: 'default', faults: [fault] } }));
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const search = () => run(['run', '--pinned', '--repeat', '1']);

  expect(await cli(['init'])).toMatchObject({ exitCode: 0 });
  const file = join(folder, 'subscribe.suite.ts');
  const suite = readFileSync(file, 'utf8');
  expect(squeezed(suite)).toContain(squeezed(blockAfter('## 2.', 'ts')));

  const { report } = await search();
  expect(report.findings).toMatchObject([{ id: 'subscribe/once/chargecard' }]);
  const [answer] = report.questions.find(({ id }) => id === 'subscribe/question/made-up').answers;
  expect(`${answer},\n`).toBe(blockAfter('## 4.', 'ts'));

  const [before, after] = blockAfter('## 3.', 'diff')
    .split('\n')
    .map((line) => line.slice(1));
  writeFileSync(
    join(folder, 'src/payments.ts'),
    Object.fromEntries(files)['src/payments.ts'].replace(before, after),
  );
  writeFileSync(file, suite.replace(/standIns: \{.*?\n {2}\}/s, answer));
  expect(await search()).toMatchObject({ exitCode: 0 });
});
