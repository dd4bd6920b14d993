import { isRecord } from '../core/garbage.js';
import { withoutTrial } from '../core/journal.js';
import type { Ending } from '../suite/suite.js';
import { codeOf, quoted } from './code-text.js';

const field = (name: string): string =>
  `(result as Record<string, unknown>)?.${/^\w+$/.test(name) ? name : `[${quoted(name)}]`}`;

const FAILURE = /fail|error|cancel|roll|compensat/i;

const valueOf = (result: unknown, key: string): unknown => (isRecord(result) ? result[key] : undefined);

/** A field, whatever its name, that has a word for failure in it after every failure, or is there only then. */
function signOfFailure(good: Record<string, unknown>, bad: unknown[]): string | undefined {
  const keys = isRecord(bad[0]) ? Object.keys(bad[0]) : [];
  const saysSo = (value: unknown): boolean => typeof value === 'string' && FAILURE.test(value);
  const worded = keys.find((key) => !saysSo(good[key]) && bad.every((each) => saysSo(valueOf(each, key))));
  if (worded) return `!${String(FAILURE)}.test(String(${field(worded)}))`;
  const added = keys.find((key) => !good[key] && bad.every((each) => valueOf(each, key)));
  return added && `!${field(added)}`;
}

/** The first field, or else the whole value, by which a good result differs from every one that follows a failure. */
function tellTale(good: unknown, bad: unknown[]): string | undefined {
  const same = (value: unknown): boolean => typeof value !== 'string' || value === withoutTrial(value);
  if (!isRecord(good)) {
    // A text may go on with ids, so only its first words count.
    const start =
      typeof good === 'string' && (!same(good) || /\d/.test(good))
        ? /^[a-z ]+(?= )/i.exec(good)?.[0]
        : undefined;
    if (start && !bad.some((each) => String(each).startsWith(start)))
      return `String(result).startsWith(${quoted(start)})`;
    if (typeof good !== 'object' && same(good) && !bad.includes(good)) return `result === ${codeOf(good)}`;
    return bad.every((each) => FAILURE.test(String(each)))
      ? `!${String(FAILURE)}.test(String(result))`
      : undefined;
  }
  const differing = Object.keys(good).filter(
    (key) =>
      /^(string|boolean)$/.test(typeof good[key]) && bad.every((each) => valueOf(each, key) !== good[key]),
  );
  const key = differing.find((each) => /status|state|success|^ok$|outcome|result/i.test(each));
  const present = differing.find((each) => bad.every((other) => !valueOf(other, each)));
  if (key) return `${field(key)} === ${codeOf(good[key])}`;
  return present ? field(present) : signOfFailure(good, bad);
}

/** The field by which a result says that it is a failure. */
export function failedField(result: unknown): string | undefined {
  const says = ([key, value]: [string, unknown]): boolean =>
    /^(success|ok)$/.test(key)
      ? value === false
      : /status$|state$|^(outcome|result)$/i.test(key) &&
        /fail|error|cancel|reject|declin|roll|compensated/i.test(typeof value === 'string' ? value : '');
  return isRecord(result) ? Object.entries(result).find(says)?.[0] : undefined;
}

/** Code for the suite's `outcome`, from how the clean trial ended and how those with a failed step did. None if they end alike. */
export function outcomeCode(clean: Ending | undefined, failed: Ending[]): { code?: string; sure: boolean } {
  const key = failedField(clean?.result);
  if (key) {
    const test = `${field(key)} === ${codeOf((clean!.result as Record<string, unknown>)[key])}`;
    return { code: `({ result, error }) => (error || ${test} ? 'compensated' : 'completed')`, sure: true };
  }
  const returned = failed.flatMap(({ error, result }) => (error ? [] : [result]));
  const test = returned.length > 0 && clean && !clean.error ? tellTale(clean.result, returned) : undefined;
  if (test)
    return { code: `({ result, error }) => (!error && ${test} ? 'completed' : 'compensated')`, sure: true };
  // One that says "success" after it has undone its steps is to be taken at its word.
  if (returned.length > 0 && !/success|complet|true/i.test(JSON.stringify(clean?.result ?? '')))
    return { sure: true };
  return {
    code: "({ error }) => (error ? 'compensated' : 'completed')",
    sure: returned.length === 0 && failed.length > 0,
  };
}
