// Lines of a suite, as source text for the user to paste.
import type { Steps } from '../core/steps.js';

/** A name comes from the user's code or from a URL, and has to stay a string whatever it holds. */
function literal(name: string): string {
  const escape = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${name.replace(/['\\]/g, '\\$&').replace(/[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu, escape)}'`;
}

function source(value: Steps | Steps[string]): string {
  if (value === null) return 'null';
  if (typeof value === 'string') return literal(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  const fields = Object.entries(value as Steps).map(
    ([key, inner]) => `${/^[a-z_$][\w$]*$/i.test(key) ? key : literal(key)}: ${source(inner)}`,
  );
  return `{ ${fields.join(', ')} }`;
}

export function listLine(key: string, names: string[]): string {
  return `${key}: ${source([...new Set(names)])}`;
}

export function stepsLine(steps: Steps): string {
  return `steps: ${source(steps)}`;
}

export const EFFECTS_LINE = 'effects: (trial) => readEffects(trial)';
