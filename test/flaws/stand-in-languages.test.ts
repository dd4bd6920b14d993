import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { test } from 'vitest';
import { fixture } from '../support/cli.ts';
import { expectDoubleCharge } from '../support/hosted.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

function copyOf(language) {
  const folder = project(parent);
  cpSync(fixture(`hosted/${language}`), folder, { recursive: true });
  return folder;
}

test('a Go worker with a hard-coded HTTPS host is searched against a stand-in', async () => {
  const cwd = copyOf('go');
  for (const file of ['go.mod', 'go.sum']) cpSync(join('examples/go', file), join(cwd, file));
  await execa('go', ['build', '-buildvcs=false', '-o', 'worker', '.'], { cwd });
  await expectDoubleCharge(cwd, './worker');
});

test('a Java worker with a hard-coded HTTPS host is searched against a stand-in', async () => {
  const cwd = copyOf('java');
  await execa('mvn', ['--batch-mode', '--quiet', 'compile', 'dependency:copy-dependencies'], { cwd });
  await expectDoubleCharge(cwd, "java -Xmx256m -cp 'target/classes:target/dependency/*' Main");
});
