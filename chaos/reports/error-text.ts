// An error as the terminal shows it: a few lines that name the cause. A compiler or a crash may have printed a thousand.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printable } from '../core/printable.js';
import { CAUSE } from '../servers/log-tail.js';

const MOST_LINES = 6;
const MOST_CHARACTERS = 600;
/** For a command that has no run folder. */
const LOGS = join('.saga-chaos', 'logs');
const NOISE = /^\s*(at .*(:\d+|<anonymous>|native)\)?( \{)?|[\^~]*|Node\.js v[\d.]+)\s*$/;

/** The first line, the cause with what follows it, and the last line, which may be the remedy. */
function excerpt(text: string): string[] {
  const whole = text.replace(/\n\s*→ at /g, ' at ').split('\n');
  const [first = '', ...rest] = [...new Set(whole.filter((line) => !NOISE.test(line)))];
  const from = Math.max(
    0,
    Math.min(
      rest.findIndex((line) => CAUSE.test(line)),
      rest.length - 4,
    ),
  );
  return [
    first,
    ...rest.filter((_, index) => (index >= from && index < from + 3) || index === rest.length - 1),
  ];
}

function save(text: string, runFolder?: string): string {
  const file = join(runFolder ? join(runFolder, 'logs') : LOGS, 'error.log');
  mkdirSync(join(file, '..'), { recursive: true });
  if (!runFolder) writeFileSync(join(LOGS, '.gitignore'), '*\n');
  writeFileSync(file, `${text}\n`);
  return file;
}

/** `text` has to be masked already. If it is cut, the whole of it goes into a log file. */
export function errorText(text: string, runFolder?: string): string {
  let lines = text.split('\n');
  if (lines.length > MOST_LINES || lines.some(({ length }) => length > MOST_CHARACTERS)) {
    const cut = excerpt(text).map((line) =>
      line.length > MOST_CHARACTERS
        ? `${line.slice(0, MOST_CHARACTERS / 2)} … ${line.slice(-MOST_CHARACTERS / 2)}`
        : line,
    );
    try {
      lines = [...cut, `The whole error is in ${save(text, runFolder)}`];
    } catch {
      // With nowhere to keep the rest, all of it is shown.
    }
  }
  return lines.map(printable).join('\n');
}
