import { declined } from '../core/declined.js';
import { entriesOf, type Journal } from '../core/journal.js';

/**
 * For a workflow that returns the same whether or not it went through, and so has no `outcome`.
 * It has completed if each of its usual steps succeeded, and was not undone afterwards.
 */
export function inferOutcome(journal: Journal): 'completed' | 'compensated' {
  const { entries, steps, harmless, baseline, effects = [] } = journal;
  const started = entriesOf({ entries }, 'attempt-started');
  const usual = baseline?.outcome === 'completed' ? baseline.done : started.map(({ at }) => at.activity);
  function stands(step: string): boolean {
    const ended = entriesOf({ entries }, 'attempt-ended').findLast(({ at }) => at.activity === step);
    const [last, undo] = [step, steps[step]].map((name) =>
      started.findLastIndex(({ at }) => at.activity === name),
    );
    // A retry may say no because the work is already done.
    const hadEffect = effects.some((row) => row.step === step && row.type === 'done');
    return ended?.result === 'ok' && (hadEffect || !declined(journal, ended.at)) && undo! < last!;
  }
  const needed = usual.filter((step) => Object.hasOwn(steps, step) && !harmless?.includes(step));
  return needed.every(stands) ? 'completed' : 'compensated';
}
