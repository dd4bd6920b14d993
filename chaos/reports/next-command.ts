import { command, commandsFor } from '../core/commands.js';
import type { Report } from '../core/report.js';

/** A suite's file may begin with a dash. */
const asArgument = (source: string): string => (source.startsWith('-') ? `./${source}` : source);

/** What the reader most likely wants to do now, and the command that does it. */
export function nextCommand(report: Report, folder: string): [purpose: string, command: string] {
  const { findings, questions, experiments, trials, suites, replayed, exitCode } = report;
  const sources = suites.map(({ source }) => asArgument(source));
  const open = findings.filter(({ accepted }) => !accepted);
  if (open.length > 0)
    return [
      `When you have fixed ${open.length > 1 ? 'the first finding' : 'it'}, check with`,
      open[0]!.replay,
    ];
  if ([...trials, ...experiments].some(({ verdict }) => verdict === 'inconclusive') || exitCode === 1)
    return ['Run what did not pass again with', command('replay', '--last-failed', '--run', folder)];

  const experimented = trials.find(({ experiment }) => experiment !== undefined);
  const asked = questions.filter(({ accepted }) => !accepted).length;
  // An answer changes what every trial is judged by, so one trial would not show that it holds.
  if (asked > 0)
    return [
      `When you have answered the question${asked > 1 ? 's' : ''}, check with`,
      experimented ? command('experiment', sources[0]!) : command('run', ...sources),
    ];
  if (experimented && exitCode !== 0)
    return ['Run the experiments again with', command('experiment', sources[0]!)];
  const levels = suites.flatMap((suite) => suite.levels);
  const whole = levels.length > 0 && levels.every(({ notRun, filtered }) => notRun + filtered === 0);
  if (exitCode !== 0 || !whole)
    return [
      replayed?.some(({ result }) => result === 'fixed')
        ? 'See that the fix holds under every other fault with'
        : 'Run the whole search with',
      command('run', ...sources),
    ];
  return levels.some(({ name }) => name === '2 faults')
    ? ['Look at a trial in Temporal UI with', commandsFor(folder)(trials[0]!.id).inspect]
    : ['Try every pair of faults with', command('run', ...sources, '--depth', '2')];
}
