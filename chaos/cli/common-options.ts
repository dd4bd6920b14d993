import { InvalidArgumentError, Option, type Command } from 'commander';
import { REPORTERS } from '../reports/reporters.js';
import { matching, pair, wholeNumber } from './parse.js';

export const RUN_FLAG = ['--run <dir>', 'the saved run (default: the newest one that fits)'] as const;

export const REPEAT_FLAG = [
  '--repeat <n>',
  'how often a finding is run again (default: 3), and a replayed or pinned plan has to pass (default: 1)',
  wholeNumber(1, 1000),
] as const;

export function withOutputOptions(command: Command): Command {
  const known = Object.keys(REPORTERS);
  return command
    .option('--reporter <name>', `${known.join(', ')}; can be repeated`, (text, earlier: string[] = []) => {
      const names = text.split(',');
      if (names.every((name) => known.includes(name))) return [...earlier, ...names];
      throw new InvalidArgumentError(`Expected one of ${known.join(', ')}.`);
    })
    .option('--output <dir>', "the run's folder (default: a new one in .saga-chaos/runs)");
}

/** For the commands that run sagas. */
export function withCommonOptions(command: Command): Command {
  return withOutputOptions(command)
    .option('--real-waits', 'shorten no retry, time-out or timer')
    .optionsGroup('Running servers to use, in place of starting them:')
    .option('--temporal <host:port>', "Temporal's gRPC address", matching(/^[^/\s]+:\d+$/, '127.0.0.1:7233'))
    .option('--namespace <name>', 'its namespace (default: "default")')
    .option('--tls', 'connect to it with TLS; each of the next five flags implies this')
    .option('--tls-ca <file>', "the authority that signed its certificate (default: the system's)")
    .option('--tls-cert <file>', 'your certificate, for mutual TLS')
    .option('--tls-key <file>', "that certificate's key")
    .option('--tls-server-name <name>', "the name in its certificate (default: its address's)")
    .addOption(new Option('--api-key <key>', 'its API key').env('SAGA_CHAOS_API_KEY'))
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
