import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { Command, Option } from 'commander';
import { UsageError } from '../errors.js';
import { trialId } from '../plan.js';
import { REPORTERS } from '../reports/reporters.js';
import { changeKnown, KNOWN_FILE } from '../run/known-file.js';
import type { RunOptions } from '../run/options.js';
import { addEventCommands } from './event-commands.js';
import { matching, pair, wholeNumber } from './parse.js';
import { addProxyCommand } from './proxy-command.js';

type Options = RunOptions & { reporter: string; run?: string };
type KnownOptions = { run?: string; known: string };

const RUN_FLAG = ['--run <dir>', 'the run that has it (default: the newest one that does)'] as const;
const KNOWN_FLAG = ['--known <file>', 'the file of pinned plans and accepted findings'] as const;

// Imported on demand, so that --help does not wait for the Temporal SDK.
const runner = (): Promise<typeof import('./run-command.js')> => import('./run-command.js');
const saved = (): Promise<typeof import('../run/saved-run.js')> => import('../run/saved-run.js');

function withCommonOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--reporter <name>', 'what to print').choices(Object.keys(REPORTERS)).default('terminal'),
    )
    .option('--output <dir>', "the run's folder (default: a new one in .saga-chaos/runs)")
    .option('--real-waits', 'shorten no retry, time-out or timer')
    .optionsGroup('Running servers to use, in place of starting them:')
    .option('--temporal <host:port>', "Temporal's gRPC address", matching(/^[^/\s]+:\d+$/, '127.0.0.1:7233'))
    .option('--namespace <name>', 'its namespace (default: "default")')
    .option(
      '--postgres <url>',
      'a Postgres user that may create databases',
      matching(/^postgres(ql)?:\/\//, 'postgres://user:password@host/postgres'),
    )
    .option('--toxiproxy <url>', "Toxiproxy's API", matching(/^https?:\/\/./, 'http://127.0.0.1:8474'))
    .option(
      '--proxy-ports <first-last>',
      'the ports that it publishes for proxies',
      pair('-', '26000-26199', 65535),
    )
    .option('--proxy-bind <address>', 'where its proxies listen (default: 127.0.0.1)')
    .option('--host-bind <address>', 'where this machine listens for it (default: 127.0.0.1)')
    .option('--host-address <name>', 'how it reaches this machine (default: --host-bind)');
}

/** `exit` is given the code of a command that ran to its end. */
export function createProgram(exit: (code: number) => void): Command {
  const { version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8')) as {
    version: string;
  };
  const program = new Command('saga-chaos')
    .description('Fails every step of a Temporal saga, and checks that nothing is lost or duplicated.')
    .version(version)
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
    .option('--max-time <seconds>', 'start no plan after that long', wholeNumber(1))
    .option('--bail', 'stop the search at the first violation')
    .option(
      '--concurrency <n>',
      'trials at once',
      wholeNumber(1, 256),
      Math.min(8 * availableParallelism(), 48),
    )
    .option('--list', 'print the single-fault plans, and run none')
    .option('--pinned', 'run the pinned plans only')
    .option(KNOWN_FLAG[0], `${KNOWN_FLAG[1]} (default: ${KNOWN_FILE})`);
  withCommonOptions(run).action(async (suites: string[], options: Options) =>
    exit(await (await runner()).runCommand(suites, options)),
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

  const replay = program
    .command('replay')
    .description("run a saved trial's plan again, on today's code")
    .argument('<trial>', "the trial's id")
    .option(...RUN_FLAG);
  withCommonOptions(replay).action(async (id: string, options: Options) => {
    const { source, plan } = (await saved()).findTrial(id, options.run);
    exit(await (await runner()).runCommand([source], { ...options, seed: 1, concurrency: 1, replay: plan }));
  });

  program
    .command('pin')
    .description("have every run of a trial's suite try its plan first")
    .argument('<trial>', "the trial's id")
    .option(...RUN_FLAG)
    .option(...KNOWN_FLAG, KNOWN_FILE)
    .action(async (id: string, options: KnownOptions) => {
      const { suite, plan } = (await saved()).findTrial(id, options.run);
      changeKnown(options.known, (known) => {
        known.pinned = [
          ...known.pinned.filter((each) => trialId(each.suite, each.plan) !== id),
          { suite, plan },
        ];
      });
      console.log(`Pinned in ${options.known}.`);
    });

  program
    .command('accept')
    .description('keep showing a finding, but stop it from failing the run')
    .argument('<finding>', "the finding's id")
    .requiredOption('--reason <text>', 'why it is acceptable')
    .option(...RUN_FLAG)
    .option(...KNOWN_FLAG, KNOWN_FILE)
    .action(async (finding: string, { run, known: file, reason }: KnownOptions & { reason: string }) => {
      if (reason.trim() === '') throw new UsageError('--reason must not be empty');
      const { steps } = (await saved()).findFinding(finding, run);
      changeKnown(file, (known) => {
        known.accepted = [
          ...known.accepted.filter((each) => each.finding !== finding),
          { finding, steps, reason },
        ];
      });
      console.log(`Accepted in ${file}.`);
    });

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
