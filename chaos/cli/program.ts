import { availableParallelism } from 'node:os';
import { Command } from 'commander';
import type { RunOptions } from '../run/options.js';
import { KNOWN_FILE } from '../store/known-file.js';
import { VERSION } from '../store/versions.js';
import { REPEAT_FLAG, RUN_FLAG, withCommonOptions } from './common-options.js';
import { addEventCommands } from './event-commands.js';
import { addKnownCommands, KNOWN_FLAG } from './known-commands.js';
import { pair, wholeNumber } from './parse.js';
import { addProxyCommand } from './proxy-command.js';
import { addReportCommand } from './report-command.js';
import { addSavedRunCommands } from './saved-run-commands.js';

type Options = RunOptions & { run?: string; lastFailed?: boolean };

const CONCURRENCY_FLAG = [
  '--concurrency <n>',
  'how many trials run at once',
  wholeNumber(1, 256),
  Math.min(8 * availableParallelism(), 48),
] as const;

const RUN_HELP = `
Examples:
  npx saga-chaos run                     search every suite in this folder
  npx saga-chaos run --grep chargeCard   try only the faults on one activity
  npx saga-chaos run --max-time 600 --reporter github
                                         search for ten minutes in CI

Exit codes:
  0    every check held
  1    a check was broken, and the finding is not accepted
  2    the command or the suite has a mistake
  3    the run came to no verdict
  130  the run was interrupted`;

// Imported on demand, so that --help does not wait for the Temporal SDK.
const runner = (): Promise<typeof import('./run-command.js')> => import('./run-command.js');

/** `exit` is given the code of a command that ran to its end. */
export function createProgram(exit: (code: number) => void): Command {
  const program = new Command('saga-chaos')
    .description('Fails every step of a Temporal saga, and checks that nothing is lost or duplicated.')
    .version(VERSION)
    .exitOverride();

  const run = program
    .command('run')
    .summary('inject faults into a saga, and report what breaks')
    .description(
      'Runs your saga once with no fault, and then once for each fault that it could meet. ' +
        'Each such run is a trial, and its faults are its plan. ' +
        'After each trial it checks that no effect was lost, duplicated or left behind.\n\n' +
        'By default it tries every single fault. Compensations run only when a step fails, ' +
        'so it also makes each step fail in turn, and tries every fault on the compensations that this sets off.',
    )
    .argument(
      '[suite...]',
      'a suite file, or a bundled suite: order, order-rabbitmq, lead or bugs/<name> (default: every *.suite.ts in this folder)',
    )
    .optionsGroup('What to try:')
    .option('--depth <n>', 'try every plan of up to n faults, instead of the default', wholeNumber(1, 10))
    .option('--sample <n>', 'afterwards, try n random plans with more faults', wholeNumber(1))
    .option(
      '--seed <n>',
      'decides the order of the plans, and which are sampled',
      wholeNumber(0, 2 ** 32 - 1),
      1,
    )
    .option('--grep <text>', 'try only the plans whose id contains this text')
    .option('--shard <i/n>', 'split the plans into n parts, and try only part i', pair('/', '1/4', 10_000))
    .option('--list', 'print the ids of the plans with one fault, without trying them')
    .option('--last-failed', 'try only what did not pass in the newest run, or in --run')
    .option(RUN_FLAG[0], "with --last-failed, the saved run's folder")
    .option('--pinned', 'try only the plans that you have pinned')
    .option(KNOWN_FLAG[0], `${KNOWN_FLAG[1]} (default: ${KNOWN_FILE})`)
    .optionsGroup('When to stop:')
    .option('--max-trials <n>', 'stop searching after n trials', wholeNumber(1))
    .option(
      '--max-time <seconds>',
      'stop searching after this long; finishing up takes at most a fifth more, plus 15 seconds',
      wholeNumber(1),
    )
    .option('--bail', 'stop searching at the first finding that you have not accepted')
    .optionsGroup('Options:')
    .option(...CONCURRENCY_FLAG)
    .option('--share <name>', 'let other machines take trials with the worker command; needs --temporal')
    .option(...REPEAT_FLAG)
    .addHelpText('after', RUN_HELP);
  withCommonOptions(run).action(async (suites: string[], options: Options) =>
    exit(
      await (options.lastFailed
        ? (await import('./replay-command.js')).replayCommand(suites, options)
        : (await runner()).runCommand(suites, options)),
    ),
  );

  const worker = program
    .command('worker')
    .description("take trials from another machine's run, until it ends")
    .argument('<suite>', 'a bundled name or a file, as that run has it')
    .requiredOption('--share <name>', "that run's --share")
    .option('--wait <seconds>', 'for it to come to this suite', wholeNumber(1), 600)
    .option(...CONCURRENCY_FLAG);
  withCommonOptions(worker).action(
    async (suite: string, { share, wait, ...options }: Options & { wait: number }) =>
      exit(
        await (
          await runner()
        ).runCommand([suite], { ...options, seed: 1, join: { name: share!, waitSeconds: wait } }),
      ),
  );

  const experiment = program
    .command('experiment')
    .description("run a suite's sagas under load and faults, and hold them to thresholds")
    .argument('<suite>', 'a bundled name or a file')
    .argument('[name...]', "some of the suite's experiments (default: all)")
    .option('--seed <n>', 'decides which calls are hit', wholeNumber(0, 2 ** 32 - 1), 1);
  withCommonOptions(experiment).action(async (suite: string, experiments: string[], options: Options) =>
    exit(
      await (
        await runner()
      ).runCommand([suite], { ...options, experiments, concurrency: 1, realWaits: true }),
    ),
  );

  addReportCommand(program, exit);
  addSavedRunCommands(program, exit);

  addKnownCommands(program);

  program
    .command('init')
    .description("run this project's saga, see what undoes what, and write a suite for it")
    .option('--workflow <name>', 'the workflow to test (default: the one that looks most like a saga)')
    .option('--github', 'also write a GitHub Actions job')
    .option('--no-github', 'do not offer one')
    .action(async (options: { github?: boolean; workflow?: string }) =>
      (await import('../init/init.js')).init(options),
    );

  addProxyCommand(program);
  addEventCommands(program);
  return program;
}
