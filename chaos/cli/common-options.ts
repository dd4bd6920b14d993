import { InvalidArgumentError, Option, type Command } from 'commander';
import { REPORTERS } from '../reports/reporters.js';
import { matching, pair, url, wholeNumber } from './parse.js';

export const RUN_FLAG = [
  '--run <dir>',
  "the saved run's folder (default: the newest run that has what you name)",
] as const;

export const REPEAT_FLAG = [
  '--repeat <n>',
  'run each finding again n times to confirm it (default: 3); a replayed or pinned plan must also pass n times (default: 1)',
  wholeNumber(1, 1000),
] as const;

export const unconfinedOption = (): Option =>
  new Option(
    '--unconfined',
    "let the suite's commands reach any address, where they cannot have a network of their own",
  ).env('SAGA_CHAOS_UNCONFINED');

export function withReporterOptions(command: Command): Command {
  const known = Object.keys(REPORTERS);
  return command
    .option(
      '--reporter <name>',
      `also report in this format: ${known.join(', ')}; can be given more than once`,
      (text, earlier: string[] = []) => {
        const names = text.split(',');
        if (names.every((name) => known.includes(name))) return [...earlier, ...names];
        throw new InvalidArgumentError(`Expected one of ${known.join(', ')}.`);
      },
    )
    .option('--table', 'also print how many trials each kind of fault had at each activity');
}

export function withOutputOptions(command: Command): Command {
  return withReporterOptions(command).option(
    '--output <dir>',
    'save the run in this folder (default: a new one in .saga-chaos/runs)',
  );
}

/** For the commands that run sagas. */
export function withCommonOptions(command: Command): Command {
  return withOutputOptions(command)
    .option('--real-waits', 'wait out every retry, time-out and timer, instead of shortening them')
    .addOption(unconfinedOption())
    .optionsGroup('To use servers that are already running, instead of starting them:')
    .option('--temporal <host:port>', "Temporal's gRPC address", matching(/^[^/\s]+:\d+$/, '127.0.0.1:7233'))
    .option('--namespace <name>', 'the Temporal namespace (default: "default")')
    .option('--tls', 'connect to Temporal with TLS; the other --tls flags and --api-key imply this')
    .option('--tls-ca <file>', "the authority that signed Temporal's certificate (default: the system's)")
    .option('--tls-cert <file>', 'your certificate, for mutual TLS')
    .option('--tls-key <file>', 'the private key of your certificate')
    .option(
      '--tls-server-name <name>',
      "the name in Temporal's certificate (default: the host in --temporal)",
    )
    .addOption(new Option('--api-key <key>', 'your API key for Temporal').env('SAGA_CHAOS_API_KEY'))
    .option(
      '--postgres <url>',
      'a Postgres URL whose user may create databases',
      url(/^postgres(ql)?$/, 'postgres://user:password@host/postgres'),
    )
    .option('--toxiproxy <url>', "the URL of Toxiproxy's API", url(/^https?$/, 'http://127.0.0.1:8474'))
    .option(
      '--proxy-ports <first-last>',
      "the ports on which Toxiproxy's proxies can be reached",
      pair('-', '26000-26199', 65535),
    )
    .option('--proxy-bind <address>', 'the address on which those proxies listen (default: 127.0.0.1)')
    .option(
      '--host-bind <address>',
      'the address on which this machine listens for Toxiproxy (default: 127.0.0.1)',
    )
    .option(
      '--host-address <name>',
      'the name by which Toxiproxy reaches this machine (default: --host-bind)',
    );
}
