// Nothing names the secret in a URL's path, such as a webhook's, so it is told by its form and by where it comes from.
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { slug } from './plan.js';

/** A web URL, whose path is the first group. JSON may escape its slashes. */
export const WEB_URL =
  /\b(?:http|ws)s?:(?:\\?\/){2}[^\s/\\"'?#]{1,256}((?:\\?\/[\w.~%:@+=*-]{0,2048}){1,64})/gi;

const SHORTEST_RANDOM = 16;
const PIECES = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const UNSAYABLE = /^[^aeiouy]*$|[^aeiouy]{6}|q[^ul]|[jvz][^aeiouyz]/i;
const IDENTITY = /(t|s00)[\da-f]{12}(?![\da-f])/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** The forms in which services name their records: a prefix as in `ch_`, or a short hash. */
const RECORD_ID = /^(?=.{0,31}$)([a-z]+_[A-Za-z\d]+|[\da-f]+)$/;

/** Its letters and digits, between the punctuation. A number by itself, as in a date, says nothing. */
const runsOf = (segment: string): string[] =>
  segment.split(/%[\da-f]{2}|[^a-z\d]/i).filter((run) => /[a-z]/i.test(run));

/** Random text falls into short pieces at each change of case, or has pieces that cannot be said. */
function isWords(runs: string[]): boolean {
  const words = runs.flatMap((run) => run.match(PIECES)!).filter((piece) => !UNSAYABLE.test(piece));
  return words.join('').length - words.length >= 0.6 * runs.join('').length;
}

/** Whether a path's segment looks like a key: long, and not made of words. A UUID is far more often an id. */
export function looksRandom(segment: string): boolean {
  if (segment.length < SHORTEST_RANDOM || IDENTITY.test(segment)) return false;
  const runs = runsOf(segment.replace(UUID, '-'));
  const isMixed = (run: string): boolean => run.length >= SHORTEST_RANDOM && /\d\D+\d+\D+\d/.test(run);
  return runs.join('').length >= SHORTEST_RANDOM && (runs.some(isMixed) || !isWords(runs));
}

/** Whether it could be a key or an id, with at least so many letters and digits together. */
function isOpaque(segment: string, least: number): boolean {
  const isCode = (run: string): boolean => run.length >= least && (/\d.*\d/.test(run) || !isWords([run]));
  return (
    !IDENTITY.test(segment) && (looksRandom(segment) || UUID.test(segment) || runsOf(segment).some(isCode))
  );
}

/** The segments of a request's path that are secrets, unless they turn out to be ids. */
export function opaqueSegments(path: string, trial: string): string[] {
  const segments = path.split('?')[0]!.split('/');
  return segments.filter((each) => isOpaque(each, 12) && !each.replaceAll('-', '').includes(trial.slice(1)));
}

/** The secret segments of the URLs in a setting. Those are no trial's ids, so less is enough. */
export function segmentsInSetting(value: string): string[] {
  return [...value.matchAll(WEB_URL)]
    .flatMap(([, path]) => path!.split(/\\?\//))
    .filter((segment) => isOpaque(segment, 7) || /[a-z]{20}/.test(segment));
}

/**
 * The texts to mask for a secret segment. One that may be a record's id is masked only after a slash, so that data keeps
 * its ids. A key may be joined to a word, as in `bot123:key`, and turn up without it.
 */
export function textsOfSegment(segment: string): string[] {
  if (!looksRandom(segment) || RECORD_ID.test(segment)) return [`/${segment}`];
  const parts = segment.split(/%[\da-f]{2}|[^\w-]/i).flatMap((part) => [part, part.replace(/^[a-z]+/, '')]);
  return [segment, ...parts.filter((part) => part.length >= SHORTEST_RANDOM)];
}

/** Enough of a hash to tell two secrets apart. It is of the slug, which is all that a trial's id has. */
const standIn = (secret: string): string =>
  `secret-${bytesToHex(sha256(utf8ToBytes(slug(secret)))).slice(0, 6)}`;

/** An HTTP call's name with a stand-in for each segment that looks random or that `isKnown`. Other names stay. */
export function withoutSecrets(name: string, isKnown: (segment: string) => boolean): string {
  if (!/^[A-Z*]+ \//.test(name)) return name;
  return name.replace(/(?<=\/)[^/:][^/]*/g, (segment) =>
    !segment.includes('*') && (looksRandom(segment) || isKnown(segment)) ? `:${standIn(segment)}` : segment,
  );
}

/** Whether a fault's id is `id`, but for having the secrets themselves, as one that a release stored may. */
export function isSameButForSecrets(stored: string, id: string): boolean {
  const STAND_IN = /secret-[\da-f]{6}/g;
  const around = id.split(STAND_IN).map((part) => part.replace(/\W/g, '\\$&'));
  const secrets = new RegExp(`^${around.join('(.+)')}$`).exec(stored)?.slice(1);
  return stored === id || secrets?.map(standIn).join() === (id.match(STAND_IN) ?? []).join();
}
