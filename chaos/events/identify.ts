import { createHash } from 'node:crypto';
import type { Passage } from './passage.js';

export function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

/** Every word of a message that could be a trial's identity. */
export function trialsNamed({ body, envelope }: Passage): string[] {
  return `${body.toString()} ${envelope}`.match(/t[0-9a-f]{12}/g) ?? [];
}

/** An event's name is the same in every trial, and its id in every delivery. */
export function identify({ body, label }: Passage, trial: string): { name: string; id: string } {
  const { type, id } = Object(parseJson(body)) as Record<string, unknown>;
  const name = (typeof type === 'string' ? type : label).replaceAll(trial, ':id') || 'event';
  const known = typeof id === 'string' || typeof id === 'number';
  return { name, id: `${name} ${known ? id : createHash('sha256').update(body).digest('hex')}` };
}
