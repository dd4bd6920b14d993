// The statuses that a service's own document or recording gives to what a write makes.
import { readFile } from 'node:fs/promises';
import { $RefParser } from '@apidevtools/json-schema-ref-parser';
import { isRecord } from '../core/garbage.js';
import { unique } from '../core/unique.js';
import { documentOf, type Fields } from '../faults/service/documents.js';
import { statusIn } from '../faults/service/pending-reply.js';
import { looksLikeId, segmentsOf } from '../protocols/http/http.js';
import { harSchema, recordedIn } from '../stand-ins/har.js';

export interface Statuses {
  words: string[];
  /** A document lists all that there are, and a recording only those that came up. */
  isComplete: boolean;
}

const MOST_DEPTH = 3;

const shapeOf = (path: string): string =>
  segmentsOf(path)
    .map((segment) => (/^[{:]/.test(segment) || looksLikeId(segment) ? ':id' : segment))
    .join('/');

const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {});

/** The write's own replies, and those to reads of what it made. */
function recorded(har: unknown, path: string): string[] {
  return recordedIn(harSchema.parse(har)).flatMap(({ request, reply }) => {
    const isAbout = [shapeOf(path), `${shapeOf(path)}/:id`].includes(shapeOf(request.path));
    const status = isAbout && reply.status < 300 ? statusIn(documentOf(reply)) : undefined;
    return status ? (status.holder[status.name] as string) : [];
  });
}

/** A schema as a reply in which each listed field has its words, joined by a space. */
function outlineOf(given: unknown, depth = 0): unknown {
  const { enum: words, properties, allOf, oneOf, anyOf } = fieldsOf(given);
  if (Array.isArray(words)) return words.filter((word) => typeof word === 'string').join(' ');
  if (depth > MOST_DEPTH) return {};
  const parts = [allOf, oneOf, anyOf].flat().flatMap((part) => (part ? outlineOf(part, depth + 1) : []));
  const own = Object.entries(fieldsOf(properties)).map(([name, schema]): [string, unknown] => [
    name,
    outlineOf(schema, depth + 1),
  ]);
  return (
    parts.find((part) => typeof part === 'string') ??
    Object.assign(Object.fromEntries<unknown>(own), ...parts)
  );
}

async function documented(file: string, method: string, path: string): Promise<string[]> {
  const { paths } = fieldsOf(await $RefParser.dereference(file, { resolve: { http: false } }));
  // The document's paths leave out its servers' own.
  const [, item] =
    Object.entries(fieldsOf(paths))
      .filter(([name]) => `/${shapeOf(path)}`.endsWith(`/${shapeOf(name)}`))
      .sort(([a], [b]) => b.length - a.length)[0] ?? [];
  const { responses } = fieldsOf(fieldsOf(item)[method.toLowerCase()]);
  return Object.entries(fieldsOf(responses)).flatMap(([code, response]) => {
    const forms = code.startsWith('2')
      ? [response, ...Object.values(fieldsOf(fieldsOf(response).content))]
      : [];
    return forms.flatMap((form) => {
      const status = statusIn(outlineOf(fieldsOf(form).schema));
      return status ? (status.holder[status.name] as string).split(' ') : [];
    });
  });
}

/** `file` has served as a stand-in's source, so it is known to be readable. `call` is a name such as `POST /refunds`. */
export async function documentedStatuses(file: string, call: string): Promise<Statuses> {
  const [method = '', path = ''] = call.split(' ');
  if (!file.endsWith('.har')) {
    const words = unique(await documented(file, method, path));
    return { words, isComplete: words.length > 0 };
  }
  const har: unknown = JSON.parse(new TextDecoder().decode(await readFile(file)));
  return { words: unique(recorded(har, path)), isComplete: false };
}
