// Writes a workflow's arguments as code, with the trial's identity in their ids.
import { createHash } from 'node:crypto';
import { codeOf } from './code-text.js';
import { isId, MADE_UP, MADE_UP_ADDRESS } from './values.js';

/** Ids of things that have to exist already. */
const LOOKED_UP =
  /product|sku|item|plan|price|variant|warehouse|flight|hotel|car|room|currency|tenant|bank|region/i;
const MAIN_ID = /^(id|ref|order|transaction|transfer|request|booking|trip|saga|workflow|idempotency)/i;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The names of the arguments' fields that hold a string or a number, or else just that string. */
export function fieldsOf(args: [name: string, value: unknown][], holding?: string): string[] {
  const fields = new Set<string>();
  for (const [name, value] of args)
    codeOf(
      value,
      name,
      (field, each) =>
        void (/string|number/.test(typeof each) && each === (holding ?? each) && fields.add(field)),
    );
  return [...fields];
}

function identity(name: string, sample: unknown, isMain: boolean, uuids: boolean): string {
  // The identity is a letter and twelve hexadecimal digits.
  if (typeof sample === 'number') return 'parseInt(trial.slice(1, 8), 16)';
  if (sample === MADE_UP_ADDRESS) return '`${trial}@example.com`';
  if (uuids || UUID.test(String(sample)))
    return `\`${createHash('sha256').update(name).digest('hex').slice(0, 8)}-0000-4000-8000-\${trial.slice(1)}\``;
  const prefix = sample === MADE_UP ? undefined : /^[a-z]+[-_]/i.exec(String(sample))?.[0];
  return prefix || !isMain ? `\`${prefix ?? `${name.replace(/\W|_?id$/gi, '')}-`}\${trial}\`` : 'trial';
}

/**
 * The ways to write the arguments, from the one that keeps trials furthest apart to the sample as it is.
 * `seeded` has values for the fields that name a row which exists.
 */
export function inputCodes(
  args: [name: string, value: unknown][],
  mayNeedUuids: boolean,
  seeded = new Map<string, unknown>(),
): string[] {
  const ids = fieldsOf(args).filter((field) => isId(field) && !LOOKED_UP.test(field));
  // With no field that is named as an id, a lone string or someone's address most likely is one.
  const main =
    ids.find((name) => MAIN_ID.test(name)) ??
    ids[0] ??
    args.find(([, value]) => value === MADE_UP)?.[0] ??
    fieldsOf(args, MADE_UP_ADDRESS)[0];
  const write = (names: (string | undefined)[], uuids = false): string => {
    function own(name: string, value: unknown): string | undefined {
      if (names.includes(name)) return identity(name, value, name === main, uuids);
      return seeded.has(name)
        ? codeOf(typeof value === 'string' ? String(seeded.get(name)) : seeded.get(name))
        : undefined;
    }
    return `[${args.map(([name, value]) => codeOf(value, name, own)).join(', ')}]`;
  };
  const fresh = [main, ...ids.filter((name) => !seeded.has(name))];
  const codes = [write(fresh), write(fresh, mayNeedUuids), write([main]), write([])];
  return [...new Set(codes)];
}
