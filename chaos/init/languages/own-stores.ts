// The stores of a project in another language, and the variables that lead its code to the harness's.
import type { Services } from '../services.js';
import { sqliteSettings } from '../sqlite.js';
import { serverSettings, storesBehind, type Stores } from '../stores.js';
import { imported, stringsIn } from './code.js';
import type { Code, Setting } from './language.js';

type Database = 'postgres' | 'mysql';

/** `url` matches how an address of that database begins. `backend` is Django's name for it. */
const DATABASES: Record<Database, { variable: string; client: RegExp; url: RegExp; backend: string }> = {
  postgres: {
    variable: 'DATABASE_URL',
    client: /^(psycopg|asyncpg|pg8000|org\.postgresql)|jackc\/pgx|lib\/pq|driver\/postgres/,
    url: /^(jdbc:postgresql|postgres(ql)?(\+\w+)?):\/\//,
    backend: 'postgresql',
  },
  mysql: {
    variable: 'MYSQL_URL',
    client: /^(pymysql|MySQLdb|aiomysql|asyncmy|mysql\.connector|mariadb|com\.mysql)|driver\/mysql/,
    url: /^(jdbc:)?(mysql|mariadb)(\+\w+)?:\/\/|^[^\s/]*@tcp\(/,
    backend: 'mysql',
  },
};
const REDIS_CLIENT = /^(redis\b|io\.lettuce)|go-redis|redigo|springframework\.data\.redis/;
const SQLITE_CLIENT = /^(sqlite3|aiosqlite|apsw|org\.sqlite)\b|\/(go-)?sqlite3?\b/;
const SQLITE_NAMED = /^(jdbc:)?sqlite(\+\w+)?:|backends\.sqlite3$/;

const valuesOf = ({ sample, fallback, own }: Setting): string[] =>
  [sample, fallback, own].flatMap((value) => value || []);

function partsOf(database: Database): Record<'address' | 'name' | 'user' | 'password', string> {
  const part = (name: string): string => `\${${DATABASES[database].variable}.${name}}`;
  return {
    address: `${part('hostname')}:${part('port')}`,
    ...{ name: part('database'), user: part('username'), password: part('password') },
  };
}

/** The harness's URL, in the form that the project's `own` has. JDBC, SQLAlchemy and Go's MySQL driver take no other. */
function inOwnForm(database: Database, own: string | undefined, code: Code): string {
  const { address, name, user, password } = partsOf(database);
  const scheme = /^[\w:+]+(?=:\/\/)/.exec(own ?? '')?.[0];
  if (scheme?.startsWith('jdbc')) return `${scheme}://${address}/${name}?user=${user}&password=${password}`;
  if (own ? own.includes('@tcp(') : database === 'mysql' && code.language.extension === 'go') {
    // Its options say how values are read, and the harness's server has no TLS.
    const options = (own?.split('?')[1] ?? 'parseTime=true').split('&').filter((each) => !/^tls=/.test(each));
    const dsn = `${user}:${password}@tcp(${address})/${name}${options[0] ? '?' : ''}${options.join('&')}`;
    return scheme ? `${scheme}://${dsn}` : dsn;
  }
  if (!scheme?.includes('+') && !imported(code, /^sql(alchemy|model)/))
    return `\${${DATABASES[database].variable}}`;
  const isAsync = imported(code, /^sqlalchemy\.ext\.asyncio/);
  const usual = {
    postgres: isAsync ? 'postgresql+asyncpg' : 'postgresql',
    mysql: isAsync ? 'mysql+aiomysql' : 'mysql+pymysql',
  };
  return `${scheme ?? usual[database]}://${user}:${password}@${address}/${name}`;
}

/** `byName` has the variables whose names alone say that they are a server's. */
function urlSettings(
  started: Database[],
  variables: Setting[],
  byName: Record<string, string>,
  code: Code,
): Record<string, string> {
  const shown = (database: Database, settings: Setting[]): string | undefined =>
    settings.flatMap(valuesOf).find((value) => DATABASES[database].url.test(value));
  const entries = variables.flatMap((setting) => {
    const { name } = setting;
    const database =
      started.find((each) => shown(each, [setting])) ??
      started.find((each) => [`\${${name}}`, byName[name]].includes(`\${${DATABASES[each].variable}}`)) ??
      (name === 'DATABASE_URL' ? started[0] : undefined);
    if (!database) return [];
    const own = shown(database, [setting]) ?? shown(database, variables);
    // JDBC is given its login beside the URL, and MySQL's driver prefers that one.
    const logIn = variables.flatMap((other) => {
      const [, prefix, isUser] = /^(.+_)(?:(USER(?:NAME)?)|PASS(?:WORD)?)$/.exec(other.name) ?? [];
      const isBeside = own?.startsWith('jdbc') && prefix === name.replace(/[^_]*$/, '');
      return isBeside ? [[other.name, partsOf(database)[isUser ? 'user' : 'password']] as const] : [];
    });
    return [[name, inOwnForm(database, own, code)] as const, ...logIn];
  });
  return Object.fromEntries(entries);
}

export const hasDatabase = ({ postgres, mysql, sqlite }: Services): boolean =>
  [postgres, mysql, sqlite].some(Boolean);

export function storesOf(
  code: Code,
  variables: Setting[],
): Stores & Pick<Services, 'sqlite'> & { env: Record<string, string> } {
  const strings = stringsIn(code);
  const texts = [...strings, ...variables.flatMap(valuesOf)];
  const behind = storesBehind(variables);
  const started = (['postgres', 'mysql'] as const).filter((database) => {
    const { client, url, backend } = DATABASES[database];
    const isNamed = texts.some((text) => url.test(text) || text.endsWith(`backends.${backend}`));
    return imported(code, client) || isNamed || behind[database];
  });
  const servers: Stores = {
    ...Object.fromEntries(started.map((database) => [database, true])),
    redis: imported(code, REDIS_CLIENT) || behind.redis,
  };
  const byName = serverSettings(variables, servers);
  const env = { ...byName, ...urlSettings(started, variables, byName, code) };

  // A variable that leads to a server may fall back on a file, which is then never opened.
  const replaced = variables.filter(({ name }) => name in env).flatMap(valuesOf);
  const others = strings.filter((text) => !replaced.includes(text)).map((text) => `"${text}"`);
  const mayHaveFile = imported(code, SQLITE_CLIENT) || texts.some((text) => SQLITE_NAMED.test(text));
  const free = variables.filter(({ name }) => !(name in env));
  const file = mayHaveFile ? sqliteSettings(others.join('\n'), free) : undefined;
  return {
    ...{ ...servers, sqlite: file?.sqlite },
    // This client insists on TLS unless it is told otherwise.
    env: { ...env, ...file?.env, ...(imported(code, /lib\/pq$/) && { PGSSLMODE: 'disable' }) },
  };
}
