import { TRIAL_IDS } from './plan.js';

const WORD = /^_*[A-Za-z]?[a-z]*(?:(?:[_ -]+[A-Z]?|[A-Z])[a-z]+)*$|^[A-Z_]+$/;
/** Words, and then a number, a UUID or a trial's identity. */
const PREFIXED = new RegExp(
  `^([a-z]+(?:[_-][a-z]+)*?[_-])(?:\\d+$|[0-9a-f]{8}-[0-9a-f]{4}-|${TRIAL_IDS.source}|s00)`,
);

/** A key or a field as it would be in any trial: each part that is no plain word becomes `:id`. */
export function maskIds(name: string): string {
  return name.replace(/[^:/{}|]+/g, (part) =>
    !part.match(TRIAL_IDS) && part.split('.').every((word) => WORD.test(word))
      ? part
      : `${PREFIXED.exec(part)?.[1] ?? ''}:id`,
  );
}
