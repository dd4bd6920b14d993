import { readFile } from 'node:fs/promises';
import { $RefParser } from '@apidevtools/json-schema-ref-parser';
import { z } from 'zod';
import { explain } from '../core/errors.js';
import { isRecord } from '../core/garbage.js';
import { printable } from '../core/printable.js';
import { harSchema, recordedIn, type Recorded } from './har.js';
import { openApiSource } from './openapi.js';
import { recordingSource } from './recording.js';
import type { Source } from './source.js';

const MOST_ISSUES = 3;
const LONGEST_LINE = 300;

/** A parser's message may quote the whole file, and a schema's may list a mistake for each entry. */
export function causeOf(error: unknown): string {
  const short = (line: string): string => printable(line).slice(0, LONGEST_LINE);
  if (!(error instanceof z.ZodError)) return short(explain(error).split('\n')[0]!);
  const lines = error.issues.map(({ path, message }) => short(`at ${z.core.toDotPath(path)}: ${message}`));
  const more = lines.length > MOST_ISSUES ? [`and ${lines.length - MOST_ISSUES} more`] : [];
  return lines.length > 1 ? ['', ...lines.slice(0, MOST_ISSUES), ...more].join('\n  ') : lines[0]!;
}

/** A recording of one host serves for any, since a sandbox's name is seldom the one that the code has. */
function callsTo(recorded: Recorded[], covers?: (origin: URL) => boolean): Recorded[] {
  const hosts = [...new Set(recorded.map(({ origin }) => origin.host))];
  if (hosts.length === 0) throw new Error('it has no entries');
  const own = hosts.length > 1 && covers ? recorded.filter(({ origin }) => covers(origin)) : recorded;
  if (own.length === 0) throw new Error(`it has no call to that host, only to ${hosts.join(', ')}`);
  return own;
}

async function sourceIn(file: string, covers?: (origin: URL) => boolean): Promise<Source> {
  const text = new TextDecoder().decode(await readFile(file));
  const parser = new $RefParser();
  // JSON is YAML too, but its own parser is much faster and names a mistake better.
  const data: unknown = /\.(har|json)$/.test(file) ? JSON.parse(text) : await parser.parse(file);
  if (isRecord(data) && 'log' in data)
    return recordingSource(callsTo(recordedIn(harSchema.parse(data)), covers));
  if (!isRecord(data) || !('openapi' in data || 'swagger' in data))
    throw new Error(
      'it is neither a HAR recording, which has "log", nor an OpenAPI document, which has "openapi"',
    );
  // It may refer to other files, but nothing is fetched.
  const root = await parser.bundle(file, data, { resolve: { http: false } });
  return openApiSource(root, (value) =>
    isRecord(value) && typeof value.$ref === 'string' ? parser.$refs.get(value.$ref) : value,
  );
}

/** Reads a recording or a document. It rejects with at most five lines. `covers` picks a host's calls from a recording. */
export function readSource(file: string, covers?: (origin: URL) => boolean): Promise<Source> {
  return sourceIn(file, covers).catch((error: NodeJS.ErrnoException) => {
    throw new Error(error.code === 'ENOENT' ? 'there is no such file' : causeOf(error));
  });
}
