// Values that a project shows for a field, such as a product that exists.
import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import type { Project } from './project.js';

const FIELD = /["']?(\w+)\\?["']?\s*:\s*(?:\\?["']([^"'\\\n]{1,80})\\?["']|(\d{1,9})\b)/g;
/** As in `@ApiProperty({ example: 'A-1' }) sku: string`. */
const DECORATED = /\bexample:\s*(?:["']([^"'\n]{1,80})["']|(\d{1,9})\b)[^;]*?\)\s*(?:readonly )?(\w+)[?!]?:/g;
const UNFIT =
  /^(string|number|uuid)$|[<>${}|]|\.\.\.|fail|invalid|error|declin|fraud|unknown|out.?of|missing/i;

export type Examples = Map<string, string | number>;

/** The first value of each field: in the project's README and request files, and then in its code. */
export function examplesIn(project: Project): Examples {
  const pages = globSync(['*.{md,http,sh}', '{docs,examples,scripts}/*.{md,http,sh}'])
    .sort((a, b) => Number(/^readme/i.test(b)) - Number(/^readme/i.test(a)) || a.localeCompare(b))
    .map((file) => readFileSync(file, 'utf8'));
  const code = [...project.texts].flatMap(([file, text]) =>
    /(^|\/)(package|tsconfig)[^/]*\.json$/.test(file) ? [] : text,
  );
  const found = [...pages, ...code].flatMap((text) => [
    ...[...text.matchAll(DECORATED)].map(
      ([, word, number, name]) => [name!, word ?? Number(number)] as const,
    ),
    ...[...text.matchAll(FIELD)].map(([, name, word, number]) => [name!, word ?? Number(number)] as const),
  ]);
  return new Map(found.filter(([, value]) => !UNFIT.test(String(value))).reverse());
}
