import { closest } from 'fastest-levenshtein';

/** The end of a message about an unknown name. */
export function nearest(name: string, valid: string[]): string {
  return valid.length === 0 ? '' : ` Did you mean "${closest(name, valid)}"?`;
}
