import { readFileSync } from 'node:fs';

/** The end of a process's log, for the message about its death. */
export function logTail(file: string): string {
  return readFileSync(file, 'utf8').trim().split('\n').slice(-8).join('\n');
}
