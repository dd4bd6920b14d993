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
import { addSavedRunCommands } from './saved-run-commands.js';

type Options = RunOptions & { run?: string; lastFailed?: boolean };

const CONCURRENCY_FLAG = [
  '--concurrency <n>',
  'trials at once',
  wholeNumber(1, 256),
  Math.min(8 * availableParallelism(), 48),
] as const;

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
    .description('search the faults of suites')
    .argument(
      '[suite...]',
      'a bundled name (order, order-rabbitmq, lead, bugs/<name>) or a file (default: each *.suite.ts here)',
    )
    .option(
      '--depth <n>',
      'try every plan of up to n faults (default: single faults, and a failed step with a fault in a compensation)',
      wholeNumber(1, 10),
    )
    .option('--sample <n>', 'then try n deeper plans, drawn with the seed', wholeNumber(1))
    .option('--seed <n>', 'decides the order of plans, and the sample', wholeNumber(0, 2 ** 32 - 1), 1)
    .option('--grep <text>', 'only plans whose id contains the text')
    .option('--shard <i/n>', 'only the i-th of n parts', pair('/', '1/4', 10_000))
    .option('--max-trials <n>', 'stop the search after n trials', wholeNumber(1))
    .option(
      '--max-time <seconds>',
      'search for that long; the command ends within a fifth more, plus 15 s',
      wholeNumber(1),
    )
    .option('--bail', 'stop the search at the first violation that is not accepted')
    .option(...CONCURRENCY_FLAG)
    .option('--share <name>', 'let `saga-chaos worker` take trials, through the server that --temporal names')
    .option('--list', 'print the single-fault plans, and run none')
    .option('--last-failed', 'run only what failed in the newest run, or in --run')
    .option(...RUN_FLAG)
    .option(...REPEAT_FLAG)
    .option('--pinned', 'run the pinned plans only')
    .option(KNOWN_FLAG[0], `${KNOWN_FLAG[1]} (default: ${KNOWN_FILE})`);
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

  addSavedRunCommands(program, exit);

  addKnownCommands(program);

  program
    .command('init')
    .description("start a suite for this project's saga")
    .option('--github', 'also write a GitHub Actions job')
    .option('--no-github', 'do not offer one')
    .action(async (options: { github?: boolean }) => (await import('../init/init.js')).init(options));

  addProxyCommand(program);
  addEventCommands(program);
  return program;
}
