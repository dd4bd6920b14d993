// The report's page loads this too, so it imports no code.
import type { Mark } from '../operations/rows.js';

export const EFFECTS: Record<Mark['type'], string> = {
  done: 'done',
  undone: 'undone',
  'nothing-to-undo': 'nothing to undo',
  maybe: 'perhaps done',
};

export function describeEffect({ type, detail }: Pick<Mark, 'type' | 'detail'>): string {
  return `${EFFECTS[type]}${detail ? ` (${detail})` : ''}`;
}
