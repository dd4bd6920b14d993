import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { projectFiles } from './languages/project-files.js';
import { filesIn } from './repository-files.js';

export const CHANGED_FILES = '.saga-chaos/changed';
const MOST_BYTES = 10_000_000;

/**
 * Remembers the JSON files that the project's code names. The result puts back those that have changed, and gives
 * their paths. It does so only once, as a later change may be the user's own.
 */
export function keepDataFiles(): () => string[] {
  const named = new Set(
    projectFiles('**/{*.{go,py,java,kt,ts,js,mjs,cjs},.env*}').flatMap(
      ([, text]) => text.match(/[\w.-]+\.json\b/g) ?? [],
    ),
  );
  const kept = filesIn('.', '**/*.json')
    .filter((file) => named.has(basename(file)) && !/^(package|tsconfig)\b/.test(basename(file)))
    .filter((file) => statSync(file).size <= MOST_BYTES)
    .map((file) => [file, readFileSync(file)] as const);
  return () =>
    kept.splice(0).flatMap(([file, bytes]) => {
      if (existsSync(file) && bytes.equals(readFileSync(file))) return [];
      // It may have been the user who changed it.
      if (existsSync(file)) cpSync(file, join(CHANGED_FILES, file));
      writeFileSync(file, bytes);
      return file;
    });
}
