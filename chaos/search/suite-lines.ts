// Lines of a suite, as source text for the user to paste.
import type { StandInSettings } from '../core/stand-in.js';
import type { Steps } from '../core/steps.js';

/** A name comes from the user's code or from a URL, and has to stay a string whatever it holds. */
function literal(name: string): string {
  const escape = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${name.replace(/['\\]/g, '\\$&').replace(/[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu, escape)}'`;
}

function source(value: unknown): string {
  if (typeof value === 'string') return literal(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(source).join(', ')}]`;
  const fields = Object.entries(value).map(
    ([key, inner]) => `${/^[a-z_$][\w$]*$/i.test(key) ? key : literal(key)}: ${source(inner)}`,
  );
  return fields.length > 0 ? `{ ${fields.join(', ')} }` : '{}';
}

export function listLine(key: string, names: string[]): string {
  return `${key}: ${source([...new Set(names)])}`;
}

export function stepsLine(steps: Steps): string {
  return `steps: ${source(steps)}`;
}

export function standInsLine(standIns: StandInSettings): string {
  return `standIns: ${source(standIns)}`;
}

export const EFFECTS_LINE = 'effects: (trial) => readEffects(trial)';
