import { hasFired, type Journal } from '../core/journal.js';
import type { Breach } from '../core/verdict.js';
import { writesOf } from '../operations/across-deploy.js';

/** A service may well accept a charge whose amount is `undefined`, so no failure would show that arguments were misread. */
export function changedWrites(journal: Journal): Breach[] {
  const { plan, baseline, outcome } = journal;
  if (!baseline?.deploy || plan.faults.length !== 1 || !hasFired(journal, 0) || outcome === 'unfinished')
    return [];
  const { writes } = baseline.deploy;
  const [activity] =
    [...writesOf(journal)].find(
      ([name, text]) => text && Object.hasOwn(writes, name) && writes[name] !== text,
    ) ?? [];
  if (activity === undefined) return [];
  return [
    {
      title: `a deploy changed what ${activity} wrote`,
      expected: 'what both the earlier code and the new write for this input',
      observed: 'other contents',
      cause: `deploy/${activity}`,
      step: activity,
    },
  ];
}
