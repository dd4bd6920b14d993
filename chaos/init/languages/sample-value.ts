import { madeUpNumber, madeUpText } from '../values.js';
import type { Field, Language } from './language.js';

const DEEPEST = 6;
const NUMBER = /^(u?int\d*|float\d*|integer|long|short|double|(big)?decimal|duration)$/i;

/** What the code gives a field of that name somewhere, as in `amount=250` or `Amount: 54.99`. */
function shown(name: string, literal: string, code: string): string | undefined {
  return new RegExp(`[(,{]\\s*["']?${name}["']?\\s*[=:]\\s*${literal}\\s*[,)}]`).exec(code)?.[1];
}

/** A value for a parameter or a field: one that the project's code shows, or else one that fits its type. */
export function sampleValue(language: Language, code: string, { name, type }: Field, depth = 0): unknown {
  const item = language.item(type);
  if (item) return depth < DEEPEST ? [sampleValue(language, code, { name, type: item }, depth + 1)] : [];
  if (/^(\w+\.)?(dict|map|mapping|hashmap)\b/i.test(type)) return {};
  const choice = /^Literal\[["']([^"']*)/.exec(type)?.[1];
  if (choice) return choice;

  const plain = /\w*$/.exec(type)![0];
  if (/^bool(ean)?$/i.test(plain)) return /approv|accept|confirm|success|^ok$/i.test(name);
  if (NUMBER.test(plain)) return Number(shown(name, '(\\d+(?:\\.\\d+)?)', code) ?? madeUpNumber(name));
  if (/^(datetime|time|instant|offsetdatetime)$/i.test(plain)) return madeUpText('date');
  if (/^uuid$/i.test(plain)) return '00000000-0000-4000-8000-000000000000';

  const fields = plain && depth < DEEPEST ? language.fields(plain, code) : undefined;
  if (fields)
    return Object.fromEntries(
      fields.map((field) => [field.key ?? field.name, sampleValue(language, code, field, depth + 1)]),
    );
  const member = new RegExp(
    `\\benum ${plain}\\s*\\{\\s*(\\w+)|\\bclass ${plain}\\(.*Enum\\):[^=]*=\\s*["']([^"']*)`,
  ).exec(code);
  // A lone string is left to become the trial's identity.
  return (
    member?.[1] ??
    member?.[2] ??
    (depth > 0 ? shown(name, `["']([^"'\\n]+)["']`, code) : undefined) ??
    madeUpText(name)
  );
}
