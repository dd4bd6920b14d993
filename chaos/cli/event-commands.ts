import { Option, type Command } from 'commander';
import type { EventOptions } from './event-actions.js';
import { wholeNumber } from './parse.js';

// Imported on demand, so that --help does not wait for the database's libraries.
const actions = (): Promise<typeof import('./event-actions.js')> => import('./event-actions.js');

function onDatabase(parent: Command, name: string, description: string): Command {
  const postgres = new Option('--postgres <url>', "your application's database")
    .env('SAGA_CHAOS_POSTGRES')
    .makeOptionMandatory();
  return parent.command(name).description(description).addOption(postgres);
}

function withFilters(command: Command): Command {
  return command
    .option('--subject <key>', 'only those of this subject')
    .option('--consumer <name>', "only this consumer's");
}

/** The commands that work on a production outbox and inbox. */
export function addEventCommands(program: Command): void {
  onDatabase(program, 'relay', 'publish the outbox until stopped')
    .addOption(
      new Option('--to <url>', 'an HTTP consumer, or RabbitMQ').env('SAGA_CHAOS_TO').makeOptionMandatory(),
    )
    .option('--exchange <name>', 'RabbitMQ\'s exchange (default: "events")')
    .option('--concurrency <n>', 'subjects under way at once (default: 100)', wholeNumber(1, 10_000))
    .option('--timeout <ms>', 'the deadline of one publish (default: 5000)', wholeNumber(1, 3_600_000))
    .action(async (options: EventOptions) => (await actions()).relay(options));

  onDatabase(program, 'backlog', 'how many events wait, and the age of the oldest')
    .option('--json', 'print JSON')
    .action(async (options: EventOptions) => (await actions()).showBacklog(options));

  const letters = program
    .command('dead-letters')
    .description('list, inspect, redrive and discard dead letters');
  withFilters(onDatabase(letters, 'list', 'list them, the oldest first'))
    .option('--limit <n>', 'at most this many', wholeNumber(1, 10_000), 100)
    .option('--json', 'print JSON')
    .action(async (options: EventOptions) => (await actions()).list(options));
  onDatabase(letters, 'show', 'print one with its error and its message')
    .argument('<id>', "the event's id")
    .action(async (id: string, options: EventOptions) => (await actions()).show(id, options));
  withFilters(onDatabase(letters, 'redrive', 'have them tried again'))
    .argument('[id...]', "the events' ids")
    .option('--all', 'every dead letter')
    .action(async (ids: string[], options: EventOptions) =>
      (await actions()).revive('redrive', ids, options),
    );
  withFilters(onDatabase(letters, 'discard', 'give up on them, so that the events behind them can follow'))
    .argument('<id...>', "the events' ids")
    .action(async (ids: string[], options: EventOptions) =>
      (await actions()).revive('discard', ids, options),
    );
}
