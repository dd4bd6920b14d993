import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

/** Writes the tutorial's project as it stands at the end, with its bugs fixed. Returns the suite's file. */
export function writeTutorial(folder: string): string {
  const blocks = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8').matchAll(
    /```\w+\n\/\/ ([\w./-]+)\n(.*?)```/gs,
  );
  for (const [, file, text] of [['', 'package.json', '{}'], ...blocks]) {
    mkdirSync(dirname(join(folder, file!)), { recursive: true });
    writeFileSync(join(folder, file!), text!);
  }
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/saga-chaos'));
  symlinkSync(join(ROOT, 'node_modules/@temporalio'), join(folder, 'node_modules/@temporalio'));
  return join(folder, 'trip.suite.ts');
}
