import { once } from 'node:events';
import type { Kysely } from 'kysely';
import * as library from '../../activities/index.js';
import type { DeadLetter, DeadLetterFilter } from '../../activities/index.js';
import { command } from '../core/commands.js';
import { explain, UsageError } from '../core/errors.js';
import { plural, printable } from '../core/printable.js';
import { isUrl } from './parse.js';

/** The flags of all these commands. */
export interface EventOptions extends DeadLetterFilter {
  postgres?: string;
  to?: string;
  exchange?: string;
  concurrency?: number;
  timeout?: number;
  limit: number;
  all?: boolean;
  json?: boolean;
}

const REPORT_MS = 60_000;
/** Postgres's code for a missing table or schema. */
const MISSING = ['42P01', '3F000'];

async function using<T>({ postgres }: EventOptions, work: (db: Kysely<unknown>) => Promise<T>): Promise<T> {
  if (!postgres)
    throw new UsageError(
      "Give the URL of your application's database in --postgres or in SAGA_CHAOS_POSTGRES.",
    );
  if (!isUrl(postgres, /^postgres(ql)?$/))
    throw new UsageError(
      '--postgres: expected a postgres:// URL, such as postgres://user:password@host/orders.',
    );
  const db = library.createDatabase({ connectionString: postgres, deadlineMs: 60_000 });
  try {
    return await work(db);
  } catch (cause) {
    if (cause instanceof UsageError) throw cause;
    throw MISSING.includes((cause as { code?: string }).code ?? '')
      ? new UsageError(
          'That database has no outbox. Check that it is the right one, and that your application has called migrate(db) on it.',
        )
      : new Error('Could not use the database that --postgres names', { cause });
  } finally {
    await db.destroy();
  }
}

export async function relay(options: EventOptions): Promise<void> {
  const { postgres, to: url, exchange, concurrency, timeout: timeoutMs } = options;
  if (!url) throw new UsageError('Say where to send the events, in --to or in SAGA_CHAOS_TO.');
  if (!isUrl(url, /^(https?|amqps?)$/))
    throw new UsageError("--to: expected a consumer's http or https URL, or RabbitMQ's amqp or amqps URL.");
  const onError = (error: unknown): void => console.error(printable(explain(error)));
  const report = async (): Promise<void> => {
    const { waiting, deadLetters, oldestMs } = (await using(options, library.backlog))[0]!;
    console.log(JSON.stringify({ time: new Date(), waiting, deadLetters, oldestMs }));
  };

  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await report();
  const to = url.startsWith('amqp') ? library.rabbitPublisher({ url, exchange }) : url;
  const running = library.startRelay({ database: postgres!, to, concurrency, timeoutMs, onError });
  setInterval(() => void report().catch(onError), REPORT_MS);
  await stopped;
  await running.stop();
}

function holder(consumer: string | null): string {
  return consumer === null ? 'outbox' : `inbox of ${printable(consumer)}`;
}

export async function showBacklog(options: EventOptions): Promise<void> {
  const rows = await using(options, library.backlog);
  if (options.json) return console.log(JSON.stringify(rows));
  for (const { consumer, waiting, deadLetters, oldestMs } of rows) {
    const oldest = waiting > 0 ? `, the oldest for ${Math.round(oldestMs / 1000)} s` : '';
    console.log(`${holder(consumer)}: ${waiting} waiting${oldest}; ${plural(deadLetters, 'dead letter')}`);
  }
}

function describe(
  { id, consumer, source, subject, error, deadAt, behind }: DeadLetter,
  width: number,
): string {
  const rows = [
    ['where', `${holder(consumer)}, since ${deadAt.toISOString()}`],
    ['subject', subject && printable(`${source} ${subject}, with ${plural(behind, 'event')} behind it`)],
    ['error', printable(error).slice(0, width)],
  ];
  return [
    printable(id),
    ...rows.flatMap(([label, text]) => (text ? `    ${label!.padEnd(9)}${text}` : [])),
  ].join('\n');
}

export async function list(options: EventOptions): Promise<void> {
  const letters = await using(options, (db) => library.listDeadLetters(db, options, options.limit));
  if (options.json) return console.log(JSON.stringify(letters));
  for (const letter of letters) console.log(describe(letter, 100));
  const more = letters.length === options.limit ? '. There may be more: raise --limit to see them.' : '';
  console.log(`${plural(letters.length, 'dead letter')}${more}`);
}

function noSuchLetter(ids: string[]): UsageError {
  return new UsageError(
    `No dead letter has the id ${printable(ids.join(' or '))}. To see the ids, run: ${command('dead-letters', 'list')}`,
  );
}

export async function show(id: string, options: EventOptions): Promise<void> {
  const letters = await using(options, (db) => library.listDeadLetters(db, { ids: [id] }));
  if (letters.length === 0) throw noSuchLetter([id]);
  for (const letter of letters)
    console.log(`${describe(letter, Infinity)}\n    message  ${printable(letter.body)}`);
}

export async function revive(
  action: 'redrive' | 'discard',
  ids: string[],
  options: EventOptions,
): Promise<void> {
  const { subject, consumer, all } = options;
  if (ids.length === 0 && !all && subject === undefined && consumer === undefined)
    throw new UsageError(
      'Say which dead letters to redrive: give their ids, --subject, --consumer or --all.',
    );
  const filter = { subject, consumer, ids: ids.length > 0 ? ids : undefined };
  const done = await using(options, (db) => library[action](db, filter));
  console.log(`${action === 'redrive' ? 'Redrove' : 'Discarded'} ${plural(done.length, 'event')}.`);
  const unknown = ids.filter((id) => !done.includes(id));
  if (unknown.length > 0) throw noSuchLetter(unknown);
}
