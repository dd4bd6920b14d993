import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { UsageError } from '../core/errors.js';
import { discover } from './discover.js';
import { suiteText } from './suite-text.js';
import { GITHUB_JOB, STARTER } from './templates.js';

function write(files: Record<string, string>): void {
  for (const [file, text] of Object.entries(files)) {
    if (existsSync(file)) {
      console.log(`TrialFiles ${file}, which is already there.`);
      continue;
    }
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
    console.log(`Wrote ${file}`);
  }
}

async function wantsGithubJob(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const terminal = createInterface(process.stdin, process.stdout);
  const answer = await terminal.question('Add a GitHub Actions job? [y/N] ').finally(() => terminal.close());
  return /^y/i.test(answer.trim());
}

/** Starts a suite in the current folder. It overwrites nothing. */
export async function init({ github }: { github?: boolean }): Promise<void> {
  const found = discover(process.cwd());
  const inTheWay = Object.keys(STARTER).find((file) => existsSync(file));
  if (!found && inTheWay)
    throw new UsageError(`No workflow was found, and ${inTheWay} is in the way of a starter saga.`);

  if (!found)
    console.log('No workflow that calls activities was found, so here is a small saga to start from.');
  const files = found ? { [`${found.workflow}.suite.ts`]: suiteText(found, process.cwd()) } : STARTER;
  const guessed = found && !Object.keys(files).some((file) => existsSync(file));
  write(files);

  if (github ?? (await wantsGithubJob())) write(GITHUB_JOB);
  else console.log('For a GitHub Actions job: saga-chaos init --github');
  console.log(`\n${guessed ? 'Check the lines marked GUESS, and then' : 'Next'}: npx saga-chaos run`);
}
