import { availableParallelism } from 'node:os';
import { Command, Option } from 'commander';
import { ENGINES } from '../core/trial.js';
import type { InitOptions } from '../init/init.js';
import type { RunOptions } from '../run/options.js';
import { KNOWN_FILE } from '../store/known-file.js';
import { VERSION } from '../store/versions.js';
import { REPEAT_FLAG, RUN_FLAG, unconfinedOption, withCommonOptions } from './common-options.js';
import { addEventCommands } from './event-commands.js';
import { addKnownCommands, KNOWN_FLAG } from './known-commands.js';
import { pair, wholeNumber, withoutPasswords } from './parse.js';
import { addProxyCommand } from './proxy-command.js';
import { addRecordCommand } from './record-command.js';
import { addReportCommand } from './report-command.js';
import { addSavedRunCommands } from './saved-run-commands.js';

type Options = RunOptions & { run?: string };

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
  3    the run came to no verdict, or a question is open
  130  the run was interrupted`;

const WORKER_HELP = `
Example, beside a run that was given the same --temporal and --share:
  npx saga-chaos worker trip.suite.ts --temporal temporal.internal:7233 --share build-42`;

const EXPERIMENT_HELP = `
Examples:
  npx saga-chaos experiment trip.suite.ts   run every experiment of that suite
  npx saga-chaos experiment order outage    run one of the bundled suite's`;

const INIT_HELP = `
Examples:
  npx saga-chaos init                     write a suite for this project's saga
  npx saga-chaos init --workflow refund   write one for another workflow

Exit codes:
  0  the suite is ready
  2  no workflow was found, or the saga could not be run with its own activities`;

// Imported on demand, so that --help does not wait for the Temporal SDK.
const runner = (): Promise<typeof import('./run-command.js')> => import('./run-command.js');

/** `exit` is given the code of a command that ran to its end. */
export function createProgram(exit: (code: number) => void): Command {
  const program = new Command('saga-chaos')
    .description('Fails every step of a Temporal saga, and checks that nothing is lost or duplicated.')
    .version(VERSION)
    .configureOutput({ outputError: (message, write) => write(withoutPasswords(message, process.argv)) })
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
      'a suite file, or a bundled suite: order, order-rabbitmq, order-kafka, order-kinesis, lead, wholesale or bugs/<name> (default: every *.suite.ts in this folder)',
    )
    .optionsGroup('What to try:')
    .option('--depth <n>', 'try every plan of up to n faults, instead of the default', wholeNumber(1, 10))
    .option('--sample <n>', 'afterwards, try n random plans with more faults', wholeNumber(1))
    .option('--exhaustive', 'give every plan a trial of its own, though another trial covers it')
    .option(
      '--deploy-from <ref>',
      "also start sagas on that git ref's code, and deploy the working tree at each point",
    )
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
    .option(
      '--max-trials <n>',
      'stop searching after n trials; to pass, each activity has to have met a lost reply and a lasting failure',
      wholeNumber(1),
    )
    .option(
      '--max-time <seconds>',
      'stop searching after this long; finishing up takes at most a fifth more, plus 15 seconds; passes on the same terms as --max-trials',
      wholeNumber(1),
    )
    .option('--bail', 'stop searching at the first finding that you have not accepted')
    .optionsGroup('Options:')
    .addOption(
      new Option(
        '--engine <name>',
        "simulated searches in virtual time, and Temporal confirms (default: the suite's engine, or temporal)",
      ).choices(ENGINES),
    )
    .option(...CONCURRENCY_FLAG)
    .option('--share <name>', 'let other machines take trials with the worker command; needs --temporal')
    .option(...REPEAT_FLAG)
    .addHelpText('after', RUN_HELP);
  withCommonOptions(run).action(async (suites: string[], options: Options) =>
    exit(
      await (options.lastFailed
        ? (await import('./replay-command.js')).replayCommand(suites, options)
        : (await runner()).runCommand(suites, {
            ...options,
            fixedConcurrency: run.getOptionValueSource('concurrency') !== 'default',
          })),
    ),
  );

  const worker = program
    .command('worker')
    .summary("help another machine's run with its trials")
    .description(
      'Joins a run that another machine started with --share, and takes trials from it until the search of this suite is over. ' +
        'Both machines need the same code, and the same Temporal server in --temporal. ' +
        'The verdict and the report come from the machine that started the run.',
    )
    .argument('<suite>', 'the suite file or bundled suite that the run is searching')
    .requiredOption('--share <name>', 'the name that the run was given with --share')
    .option('--wait <seconds>', 'how long to wait for the run to reach this suite', wholeNumber(1), 600)
    .option(...CONCURRENCY_FLAG)
    .addHelpText('after', WORKER_HELP);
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
    .summary('see how a saga copes with faults under load')
    .description(
      'Runs many sagas side by side, with their real waits, while a fault hits a share of their calls. ' +
        'The suite declares each such experiment under `experiments`, with thresholds such as the share of sagas that must complete. ' +
        'It exits with 1 if a threshold is missed, or if a saga breaks a check.',
    )
    .argument('<suite>', 'a suite file, or a bundled suite such as order')
    .argument('[name...]', "the experiments to run (default: all of the suite's)")
    .option('--seed <n>', 'decides which calls are hit', wholeNumber(0, 2 ** 32 - 1), 1)
    .addHelpText('after', EXPERIMENT_HELP);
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
    .summary("write a suite for this project's saga")
    .description(
      'Writes a suite, which is the file that tells saga-chaos about your saga. ' +
        'To do so it runs your worker and your activities, makes each activity fail, and watches what runs in response. ' +
        'Check the lines that it marks GUESS or QUESTION. It overwrites none of your files.',
    )
    .option('--workflow <name>', 'the workflow to test (default: the one that looks most like a saga)')
    .option(
      '--history <file>',
      'take the workflow, its input and its messages from a history that Temporal exported',
    )
    .option('--again', "learn the steps anew, with the suite's own services, stand-ins and input")
    .option('--github', 'also write a GitHub Actions job that runs the suite')
    .option('--no-github', 'do not ask whether to write that job')
    .option(
      '--host <host...>',
      "a host, or localhost:PORT, that is safe to call thousands of times; it goes into the suite's hosts",
    )
    .addOption(unconfinedOption())
    .addHelpText('after', INIT_HELP)
    .action(async (options: InitOptions) => (await import('../init/init.js')).init(options));

  addRecordCommand(program);
  addProxyCommand(program);
  addEventCommands(program);
  return program;
}
