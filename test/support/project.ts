import { mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** A user's project, outside the checkout, with this package and the Temporal SDK linked in. */
export function project(parent, files = {}) {
  const folder = mkdtempSync(join(parent, 'project-'));
  for (const [file, text] of Object.entries({ 'package.json': '{}', ...files })) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  }
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(resolve('.'), join(folder, 'node_modules/saga-chaos'));
  symlinkSync(resolve('node_modules/@temporalio'), join(folder, 'node_modules/@temporalio'));
  return folder;
}

/** The tutorial's files. Each is a code block that starts with its name; the fix replaces some of them. */
export function tutorialProject(parent, { fixed }) {
  const blocks = [
    ...readFileSync('docs/tutorial.md', 'utf8').matchAll(/```\w+\n\/\/ ([\w./-]+)\n(.*?)```/gs),
  ].map(([, file, text]) => [file, text]);
  return project(parent, Object.fromEntries(fixed ? blocks : blocks.toReversed()));
}
