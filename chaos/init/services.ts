// What a project needs to have running, by what its code imports and reads from the environment.
import { globSync } from 'tinyglobby';
import { shellWord } from '../core/printable.js';
import type { Suite } from '../suite/suite.js';
import type { Project } from './project.js';
import { variablesOf, type Variable } from './variables.js';
import { webServersOf } from './web-servers.js';

const imports = (names: string): RegExp =>
  new RegExp(`(from |require\\(|import\\()['"](${names})(/[^'"]*)?['"]`);
const POSTGRES = imports(
  'pg|postgres|pg-promise|slonik|@prisma/(client|adapter-pg)|@nestjs/typeorm|typeorm|@mikro-orm/postgresql|drizzle-orm/(node-postgres|postgres-js)',
);
/** These load their driver themselves. */
const ANY_SQL = imports('knex|sequelize|sequelize-typescript|objection');
const REDIS = imports('ioredis|redis|@redis/client|bullmq');

const MIGRATIONS = [
  'drizzle/*.sql',
  '**/prisma/migrations/*/migration.sql',
  '**/migrations/*.up.sql',
  '**/migrations/*.sql',
  '**/schema.sql',
  '**/init*.sql',
  '{db,sql,database}/**/*.sql',
];
const SEEDS = ['**/seed*.sql', '**/seeds/*.sql'];
const MIGRATE_SCRIPT =
  /^((db|knex|typeorm):)?(migrate(:(up|latest|run))?|migrations?:(run|up))$|^db:(push|setup|init)$/;
const SEED_SCRIPT = /^((db|knex|prisma):)?seed(:run)?$/;
/** These connect from outside Node, where they could not be kept from the user's own database. */
const UNCONFINED = /docker|psql|ssh|kubectl|supabase|dbmate|flyway|\.sh\b|prisma (migrate|db push)/;

const PARTS: [RegExp, string][] = [
  [/(URL|URI|DSN|STRING)$/, ''],
  [/HOST(NAME)?$/, '.hostname'],
  [/PORT$/, '.port'],
  [/USER(NAME)?$/, '.username'],
  [/PASS(WORD)?$|PWD$/, '.password'],
  [/(NAME|DATABASE|_DB)$/, '.database'],
];

export type Services = Pick<
  Suite,
  'postgres' | 'redis' | 'migrations' | 'prepare' | 'env' | 'webServer' | 'hosts' | 'standIns'
>;

export const oneOrMore = <T>(all: T[]): T | T[] | undefined => (all.length > 1 ? all : all[0]);

/** The plain settings of the project's sample environment. Addresses and secrets are left out. */
export function sampleSettings(variables: Variable[]): Record<string, string> {
  const isPlain = (name: string): boolean =>
    !/(URL|URI|HOST|ADDRESS|PORT|NAMESPACE|PATH|KEY|TOKEN|SECRET|PASS(WORD)?)$/.test(name);
  return Object.fromEntries(
    variables.flatMap(({ name, sample, own }) =>
      sample && !own && isPlain(name) && !/:\/\/|localhost/.test(sample) ? [[name, sample]] : [],
    ),
  );
}

/** Set even if the shell or `.env` has them, since those would lead to the user's own servers. */
export function serverSettings(variables: Variable[], { postgres, redis }: Services): Record<string, string> {
  const env: Record<string, string> = {};
  for (const { name, sample, fallback, own } of variables) {
    const looksLike = (scheme: RegExp): boolean =>
      [sample, fallback, own].some((url) => scheme.test(url ?? ''));
    const url =
      postgres && /(^|_)(DB_|PG|POSTGRES|DATABASE)/.test(name)
        ? 'DATABASE_URL'
        : redis && /(^|_)REDIS/.test(name) && !/(NAME|DB|DATABASE)$/.test(name) && 'REDIS_URL';
    const part = PARTS.find(([pattern]) => pattern.test(name))?.[1];
    if (postgres && looksLike(/^postgres(ql)?:\/\//)) env[name] = '${DATABASE_URL}';
    else if (redis && looksLike(/^rediss?:\/\//)) env[name] = '${REDIS_URL}';
    else if (url && part !== undefined) env[name] = `\${${url}${part}}`;
    else if (url === 'DATABASE_URL' && /_(TYPE|DRIVER|DIALECT|CLIENT|CONNECT(ION)?)$/.test(name))
      env[name] = 'postgres';
    if (env[name] === `\${${name}}`) delete env[name];
  }
  return env;
}

/** SQL files if it has them, and otherwise its own scripts. */
export function databaseSetUp({ manifest }: Project): Pick<Services, 'migrations' | 'prepare'> {
  const matches = (pattern: string): string[] =>
    globSync(pattern, { ignore: ['**/{node_modules,site-packages}/**'] });
  const script = (name: RegExp): string[] =>
    Object.entries(manifest.scripts ?? {})
      .filter(([each, command]) => name.test(each) && !UNCONFINED.test(command))
      .slice(0, 1)
      .map(([each]) => `npm run ${shellWord(each)}`);
  const schema = MIGRATIONS.find((pattern) => matches(pattern).length > 0);
  const migrate = schema ? [] : script(MIGRATE_SCRIPT);
  const seeds =
    schema && SEEDS.find((pattern) => matches(pattern).some((file) => !matches(schema).includes(file)));
  return {
    migrations: oneOrMore([schema, seeds].filter((each) => each !== undefined)),
    prepare: oneOrMore([...migrate, ...(seeds ? [] : script(SEED_SCRIPT))]),
  };
}

export function servicesOf(project: Project): Services {
  const uses = (pattern: RegExp): true | undefined => project.filesWith(pattern).length > 0 || undefined;
  const postgres = uses(POSTGRES) ?? (project.manifest.dependencies?.pg ? uses(ANY_SQL) : undefined);
  const redis = uses(REDIS);
  const variables = variablesOf(project).filter(({ name }) => !/^TEMPORAL(?!.*QUEUE)/.test(name));
  const settings = serverSettings(variables, { postgres, redis });
  const { webServers, env: urls } = webServersOf(
    project,
    variables.filter(({ name }) => !(name in settings) && !/^(DATABASE|REDIS|AMQP)_URL$/.test(name)),
  );
  const env = { ...sampleSettings(variables), ...settings, ...urls };
  return {
    postgres,
    ...(postgres && databaseSetUp(project)),
    redis,
    webServer: oneOrMore(webServers),
    env: Object.keys(env).length > 0 ? env : undefined,
  };
}
