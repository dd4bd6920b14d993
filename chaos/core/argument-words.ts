import { isRecord } from './garbage.js';

/** All that the model APIs allow as a tool's name. */
const NAME = /^[\w.-]{1,128}$/;

/** The arguments and their fields that may name a tool, by places such as `0` and `0.name`. */
export function wordsIn(args: unknown[]): Record<string, string> {
  const places = args.flatMap((each, index): [string, unknown][] =>
    isRecord(each) && !Array.isArray(each) && !ArrayBuffer.isView(each)
      ? Object.entries(each).map(([field, value]) => [`${index}.${field}`, value])
      : [[`${index}`, each]],
  );
  return Object.fromEntries(
    places.filter((each): each is [string, string] => typeof each[1] === 'string' && NAME.test(each[1])),
  );
}
