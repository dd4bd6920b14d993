// Finds the project's own commands that make its tables and fill them.
import { statSync } from 'node:fs';
import which from 'which';
import { explain } from '../../core/errors.js';
import { shellWord } from '../../core/printable.js';
import { unique } from '../../core/unique.js';
import { errorText } from '../../reports/error-text.js';
import { connectToMysql } from '../../servers/mysql.js';
import { withClient } from '../../servers/postgres.js';
import { Secrets } from '../../store/secrets.js';
import { oneOrMore } from '../database-set-up.js';
import type { Stores } from '../stores.js';
import type { Servers } from '../../suite/contexts.js';
import { programFor } from './candidates.js';
import type { Code } from './language.js';
import type { Launcher } from './launcher.js';
import { hasDatabase } from './own-stores.js';
import { statedCommands, type StatedCommand } from './stated-commands.js';

/** Programs of their own, which take the database's URL as an argument. Only Postgres's has one form in all. */
const TOOLS = /^(goose|migrate|dbmate|atlas|tern|sql-migrate|flyway)$/;
const A_URL = /^postgres(ql)?:\/\/|^\$\w*(URL|DSN|STRING)$/;
const MOST_TRIES = 4;

function migrates({ name, words }: StatedCommand): boolean {
  // A target called `migration` may as well write a new one.
  const goesUp = words.some((word) => /^(up|upgrade|migrate|apply)$/.test(word));
  const goesElsewhere = words.some((word) =>
    /^(down|drop|reset|force|create|new|version|status)$/.test(word),
  );
  return /migrat|alembic|goose|dbmate/.test([name, ...words].join()) && goesUp && !goesElsewhere;
}

function commandFor(stated: StatedCommand, code: Code, { postgres }: Stores): string[] {
  const [tool = '', ...args] = stated.words;
  if (!TOOLS.test(tool)) return [programFor(stated, code)?.command ?? []].flat();
  if (
    !postgres ||
    !which.sync(tool, { nothrow: true }) ||
    args.some((word) => word.includes('$') && !A_URL.test(word))
  )
    return [];
  return [[tool, ...args.map((word) => (A_URL.test(word) ? '"$DATABASE_URL"' : shellWord(word)))].join(' ')];
}

/** The commands that may migrate, and those that may seed, the likeliest first. */
export function databaseCommands(code: Code, stores: Stores): Record<'migrate' | 'seed', string[]> {
  const stated = (is: (command: StatedCommand) => boolean): string[] =>
    statedCommands().flatMap((command) => (is(command) ? commandFor(command, code, stores) : []));
  return {
    migrate: unique([...stated(migrates), ...code.language.migrations(code)]),
    seed: stated(({ name }) => /^(db.)?seed(.db|.data)?$/.test(name)),
  };
}

/** In the first of the suite's databases, as that is the one which `migrations` would be for. */
async function hasTables({ databaseUrl, mysqlUrl, env }: Servers): Promise<boolean> {
  if (!databaseUrl) return statSync(env.SQLITE_PATH!).size > 0;
  if (databaseUrl !== mysqlUrl)
    return Boolean(
      (await withClient(databaseUrl, (client) => client.query('select from pg_stat_user_tables'))).rowCount,
    );
  const connection = await connectToMysql(mysqlUrl);
  const [tables] = await connection
    .query(
      "select 1 from information_schema.tables where table_schema not in ('mysql', 'sys', 'information_schema', 'performance_schema')",
    )
    .finally(() => connection.destroy());
  return (tables as unknown[]).length > 0;
}

async function requireTables(servers: Servers): Promise<void> {
  if (!(await hasTables(servers))) throw new Error("That made no table in the harness's database.");
}

/** Puts into `prepare` the first of each kind that works. Returns those that the saga may need, and that failed. */
export async function prepareDatabase(launcher: Launcher): Promise<string[]> {
  const { services, session, code } = launcher;
  if (!hasDatabase(services)) return [];
  const { migrate, seed } = databaseCommands(code, services);
  const leftOut: string[] = [];
  for (const commands of [migrate, seed]) {
    let works = false;
    for (const command of commands.slice(0, MOST_TRIES)) {
      session.host.say(`Running \`${command}\``);
      const more = {
        prepare: oneOrMore([services.prepare ?? [], command].flat()),
        ...(commands === migrate && { migrations: undefined }),
      };
      try {
        await launcher.prepare({ ...more, seeds: undefined }, requireTables);
        Object.assign(services, more);
        works = true;
        break;
      } catch (error) {
        session.host.say(errorText(new Secrets().mask(explain(error))));
      }
    }
    if (!works && commands[0]) leftOut.push(`\`${commands[0]}\``);
  }
  return leftOut;
}
