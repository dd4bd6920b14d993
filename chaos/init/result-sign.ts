// Tells a workflow's good results from its bad ones by comparing them.
import { isRecord } from '../core/garbage.js';
import { codeOf, keyText, quoted } from './code-text.js';

/** A test that every good result passes, and no bad one. */
export interface Sign {
  code: string;
  holds(result: unknown): boolean;
}

type Path = string[];

const DEEPEST = 3;
/** A longer text holds data, which a fault may rightly change. */
const LONGEST_STATUS = 60;

function pathsIn(value: unknown, path: Path = []): Path[] {
  if (Array.isArray(value)) return [path, [...path, 'length']];
  const fields = isRecord(value) && path.length < DEEPEST ? Object.entries(value) : [];
  return [path, ...fields.flatMap(([key, each]) => pathsIn(each, [...path, key]))];
}

function valueAt(result: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], result);
}

function codeAt(path: Path): string {
  const keys = path.map((key) => (keyText(key) === key ? `?.${key}` : `?.[${quoted(key)}]`));
  const type = path.length > 1 ? 'any' : 'unknown';
  return path.length === 0 ? 'result' : `(result as Record<string, ${type}>)${keys.join('')}`;
}

function equals(path: Path, value: unknown): Sign {
  return { code: `${codeAt(path)} === ${codeOf(value)}`, holds: (result) => valueAt(result, path) === value };
}

/** What a status looks like, as against an id, a time or a sentence. */
function isFlag(value: unknown): boolean {
  return typeof value === 'boolean' || (typeof value === 'string' && /^[\p{L}_-]+$/u.test(value));
}

/** The tests of one field that are worth trying, each with its rank. The lowest is the likeliest to hold for any input. */
function testsAt(path: Path, [good, ...others]: unknown[], bad: unknown[]): [number, Sign][] {
  const code = codeAt(path);
  const at = (result: unknown): unknown => valueAt(result, path);
  // Seen only once, it may be an id or a time.
  const isPlain =
    isFlag(good) ||
    (others.length > 0 &&
      ['string', 'number'].includes(typeof good) &&
      String(good).length <= LONGEST_STATUS);
  const isStatus = isFlag(good) && bad.every((each) => typeof each === typeof good && isFlag(each));
  const words = typeof good === 'string' ? good.split(/[^\p{L}\p{N}]+/u).filter(isFlag) : [];
  const tests: ([number, Sign] | false)[] = [
    isPlain && [isStatus ? Number(typeof good === 'boolean') : 4, equals(path, good)],
    [2, { code, holds: (result) => Boolean(at(result)) }],
    [3, { code: `!${code}`, holds: (result) => !at(result) }],
    isFlag(bad[0]) && [
      5,
      { code: `${code} !== ${codeOf(bad[0])}`, holds: (result) => at(result) !== bad[0] },
    ],
    ...words.map((word): [number, Sign] => [
      6,
      {
        code: `String(${code}).includes(${quoted(word)})`,
        holds: (result) => String(at(result)).includes(word),
      },
    ]),
  ];
  return tests.filter((test) => test !== false);
}

export function signOf(good: unknown[], bad: unknown[]): Sign | undefined {
  if (good.length === 0 || bad.length === 0) return undefined;
  return [good[0], bad[0]]
    .flatMap((result) => pathsIn(result))
    .flatMap((path) =>
      testsAt(
        path,
        good.map((each) => valueAt(each, path)),
        bad.map((each) => valueAt(each, path)),
      ),
    )
    .filter(([, sign]) => good.every((each) => sign.holds(each)) && !bad.some((each) => sign.holds(each)))
    .sort(([a], [b]) => a - b)[0]?.[1];
}

/** A status that all these results have, in the field `key` if that is given. */
export function sharedStatus(results: unknown[], key?: string): Sign | undefined {
  return (key === undefined ? pathsIn(results[0]) : [[key]])
    .filter((path) => isFlag(valueAt(results[0], path)))
    .map((path) => equals(path, valueAt(results[0], path)))
    .find((sign) => results.every((each) => sign.holds(each)));
}
