import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

/** Writes the tutorial's project, for the checkout at `root`. Its bugs are fixed unless `flawed`. Returns the suite's file. */
export function writeTutorial(folder: string, { flawed = false, root = ROOT } = {}): string {
  const text = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8');
  const blocks = [...text.matchAll(/```\w+\n\/\/ ([\w./-]+)\n(.*?)```/gs)];
  if (flawed) blocks.reverse();
  for (const [, file, text] of [['', 'package.json', '{}'], ...blocks]) {
    mkdirSync(dirname(join(folder, file!)), { recursive: true });
    writeFileSync(join(folder, file!), text!);
  }
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(root, join(folder, 'node_modules/saga-chaos'));
  symlinkSync(join(root, 'node_modules/@temporalio'), join(folder, 'node_modules/@temporalio'));
  return join(folder, 'trip.suite.ts');
}
