import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const LINES = 8;
const LIBRARY_FRAME = /^\s+at .*(node_modules|node:|\(index \d+\)|<anonymous>\))/;
const JAVA_FRAME = /^\s+(at [\w.$/<>]+\(|\.\.\. \d+ (more|common frames))/;

/** How Node, Python, Java, Go, webpack and tsc begin the line that has the cause. */
export const CAUSE = /^\s*([\w.]*(Error|Exception)\b|ERROR\b|panic:)|\berror TS\d/;

/** The end of a process's output, for the message about its death. A long stack would push the cause out of it. */
export function tailOf(output: string): string {
  const lines = stripVTControlCharacters(output)
    .split('\n')
    .filter((line) => line.trim() && !LIBRARY_FRAME.test(line) && !JAVA_FRAME.test(line));
  const [cause, end] = [lines.findLastIndex((line) => CAUSE.test(line)), lines.length - LINES];
  return lines
    .filter((_, index) => index >= end || (cause >= 0 && index >= cause && index < cause + 3))
    .join('\n');
}

export const logTail = (file: string): string => tailOf(readFileSync(file, 'utf8'));

/** Names the log as the run's folder will have it. */
export const fromLog = (file: string): string => `From logs/${basename(file)}:\n${logTail(file)}`;
