// Hears a run's secrets on stdin. The kernel closes that however the run ends, and the raw files are then masked and moved.
import { appendFileSync, copyFileSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { explain } from '../core/errors.js';
import { parseJson } from '../core/parse-json.js';
import { isTakenFrom } from './folder-lock.js';
import { replaceFile } from './json-file.js';
import { Secrets, type SecretChange } from './secrets.js';
import { maskDatabase } from './temporal-database.js';

const [raw, folder, owner] = process.argv.slice(2) as [string, string, string];
const secrets = new Secrets();

function moveLog(file: string, to: string): void {
  appendFileSync(to, secrets.mask(readFileSync(file, 'latin1')), 'latin1');
}

function moveHistory(file: string, to: string): void {
  replaceFile(
    to,
    JSON.stringify(secrets.maskedHistory(JSON.parse(readFileSync(file, 'utf8')) as object), null, 2),
  );
}

function moveDatabase(file: string, to: string): void {
  maskDatabase(file, secrets.maskBytes);
  copyFileSync(file, `${to}.part`);
  renameSync(`${to}.part`, to);
}

// A supervisor that stops a run may signal all of its processes.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
process.stderr.on('error', () => {});

for await (const line of createInterface({ input: process.stdin })) {
  // A kill may cut the last line short.
  const change = parseJson(line) as SecretChange | undefined;
  if (change) secrets.change(change);
}

const parts = [
  ['logs', '.log', moveLog],
  ['histories', '.json', moveHistory],
  ['temporal', '.db', moveDatabase],
] as const;
for (const [part, ending, move] of parts) {
  for (const name of readdirSync(join(raw, part)).filter((each) => each.endsWith(ending))) {
    try {
      if (!isTakenFrom(folder, Number(owner))) move(join(raw, part, name), join(folder, part, name));
    } catch (error) {
      console.error(`${part}/${name}: ${explain(error)}`);
      process.exitCode = 1;
    }
  }
}
rmSync(raw, { recursive: true, force: true, maxRetries: 5 });
