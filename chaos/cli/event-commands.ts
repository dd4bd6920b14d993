import { Option, type Command } from 'commander';
import type { EventOptions } from './event-actions.js';
import { wholeNumber } from './parse.js';

// Imported on demand, so that --help does not wait for the database's libraries.
const actions = (): Promise<typeof import('./event-actions.js')> => import('./event-actions.js');

const RELAY_HELP = `
Examples:
  npx saga-chaos relay --postgres postgres://localhost/orders --to http://localhost:8080
  npx saga-chaos relay --postgres postgres://localhost/orders --to amqp://localhost`;

const LETTERS_HELP = `
Examples:
  export SAGA_CHAOS_POSTGRES=postgres://localhost/orders
  npx saga-chaos dead-letters list
  npx saga-chaos dead-letters redrive --subject order-17`;

function onDatabase(parent: Command, name: string, summary: string, description: string): Command {
  const postgres = new Option('--postgres <url>', "the URL of your application's database; required");
  return parent
    .command(name)
    .summary(summary)
    .description(description)
    .addOption(postgres.env('SAGA_CHAOS_POSTGRES'));
}

function withFilters(command: Command): Command {
  return command
    .option('--subject <key>', "only the dead letters of this subject, such as an order's id")
    .option('--consumer <name>', "only the dead letters in this consumer's inbox");
}

function addRelayCommand(program: Command): void {
  const to = new Option('--to <url>', 'the URL of an HTTP consumer or of RabbitMQ; required');
  onDatabase(
    program,
    'relay',
    "send the outbox's events to a consumer or to RabbitMQ",
    'Sends the events that your application adds to its outbox, until you stop it. ' +
      "Each event is sent at least once. Events with the same subject, such as an order's id, are sent in order. " +
      'Several relays can work on one database. Each prints the backlog as a line of JSON once a minute.',
  )
    .addOption(to.env('SAGA_CHAOS_TO'))
    .option('--exchange <name>', 'the RabbitMQ exchange to publish to (default: "events")')
    .option('--concurrency <n>', 'how many subjects to send at once (default: 100)', wholeNumber(1, 10_000))
    .option(
      '--timeout <ms>',
      'how long to wait for an acknowledgement before the event counts as unsent (default: 5000)',
      wholeNumber(1, 3_600_000),
    )
    .addHelpText('after', RELAY_HELP)
    .action(async (options: EventOptions) => (await actions()).relay(options));
}

function addDeadLetterCommands(program: Command): void {
  const letters = program
    .command('dead-letters')
    .summary('list, retry or discard the events that were rejected')
    .description(
      'A dead letter is an event that its receiver rejected for good. ' +
        'The later events of its subject wait behind it until you redrive it or discard it.',
    )
    .addHelpText('after', LETTERS_HELP);

  withFilters(
    onDatabase(
      letters,
      'list',
      'list the dead letters',
      'Lists the dead letters of the outbox and of the inboxes in one database, the oldest first.',
    ),
  )
    .option('--limit <n>', 'list at most this many', wholeNumber(1, 10_000), 100)
    .option('--json', 'print JSON instead of text')
    .action(async (options: EventOptions) => (await actions()).list(options));

  onDatabase(
    letters,
    'show',
    'print one in full',
    'Prints a dead letter with its whole error and its message.',
  )
    .argument('<id>', "the event's id, as list prints it")
    .action(async (id: string, options: EventOptions) => (await actions()).show(id, options));

  withFilters(
    onDatabase(
      letters,
      'redrive',
      'have dead letters tried again',
      'Has dead letters tried again, once you have fixed what rejected them. ' +
        "If this database's outbox still keeps the original event, the relay also sends that again.",
    ),
  )
    .argument('[id...]', "the events' ids, as list prints them")
    .option('--all', 'redrive every dead letter')
    .action(async (ids: string[], options: EventOptions) =>
      (await actions()).revive('redrive', ids, options),
    );

  withFilters(
    onDatabase(
      letters,
      'discard',
      'give up on dead letters',
      'Gives up on dead letters, so that the events behind them can follow. A discarded event is not applied.',
    ),
  )
    .argument('<id...>', "the events' ids, as list prints them")
    .action(async (ids: string[], options: EventOptions) =>
      (await actions()).revive('discard', ids, options),
    );
}

/** The commands that work on a production outbox and inbox. */
export function addEventCommands(program: Command): void {
  addRelayCommand(program);
  onDatabase(
    program,
    'backlog',
    'show how many events are waiting, and for how long',
    'Shows how many events wait in the outbox and in each inbox of one database, and the age of the oldest.',
  )
    .option('--json', 'print JSON instead of text')
    .action(async (options: EventOptions) => (await actions()).showBacklog(options));
  addDeadLetterCommands(program);
}
