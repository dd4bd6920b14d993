// How much of the search a run was, and whether that is enough for it to pass.
import { Interruption } from '../core/errors.js';
import { groupBy } from '../core/group-by.js';
import { inWords } from '../core/printable.js';
import { cutBy, type Report } from '../core/report.js';
import type { RunOptions } from './options.js';

const MOST_NAMED = 8;

export function narrowedBy({ grep, shard, pinned, replay, lastFailed }: RunOptions): string[] | undefined {
  const options = [
    replay && (lastFailed ? '--last-failed' : 'replay'),
    pinned && '--pinned',
    grep !== undefined && '--grep',
    shard && shard[1] > 1 && '--shard',
  ].filter((option) => typeof option === 'string');
  return options.length > 0 ? options : undefined;
}

/** What ended a search early, if the run has not noted that as it went. */
function cause({ suites, trials }: Report, options: RunOptions, error: unknown): string | undefined {
  if (error !== undefined) return error instanceof Interruption ? 'an interruption' : 'an error';
  if (options.replay ?? options.pinned ?? options.list ?? options.experiments ?? options.join)
    return undefined;
  const cut = suites.some(({ levels }) => levels.some(({ notRun }) => notRun > 0));
  // The plans of a sample are not counted until they are drawn.
  if ((cut || options.sample) && trials.length >= (options.maxTrials ?? Infinity)) return '--max-trials';
  // Plans that could not fire use up a wave's share of the trials too.
  if (cut) return options.maxTrials ? '--max-trials' : '--max-time';
  return suites.some(({ levels }) => levels.length === 0) ? 'a clean trial that did not pass' : undefined;
}

export function stoppedBy(report: Report, options: RunOptions, error: unknown): string | undefined {
  return report.stoppedBy ?? cause(report, options, error) ?? report.narrowedBy?.[0];
}

function named(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return inWords(more > 0 ? [...names.sort().slice(0, MOST_NAMED), `${more} more`] : names.sort());
}

/** Why a search that a limit has cut short shows too little to pass. */
export function tooLittle(report: Report): string | undefined {
  const limit = cutBy(report);
  if (limit !== '--max-time' && limit !== '--max-trials') return undefined;
  const reasons = report.suites.flatMap(({ name, levels: [first] }) => {
    // What ran may be only the clean trials and some pinned plans.
    if (!first)
      return `${limit} ended the run of ${name} before ${report.narrowedBy?.includes('--pinned') ? 'all its pinned plans had run' : 'its search began'}.`;
    const lacks = [...groupBy(first.lacks ?? [], ({ fault }) => fault)].map(
      ([fault, same]) => `a ${fault} at ${named(same.map(({ activity }) => activity))}`,
    );
    return lacks.length > 0
      ? `${limit} ended the search of ${name} before it had tried ${lacks.join(', or ')}.`
      : [];
  });
  return reasons.length > 0 ? `${reasons.join(' ')} That is too little to pass. Raise ${limit}.` : undefined;
}
