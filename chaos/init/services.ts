// What a project needs to have running, by what its code imports and reads from the environment.
import type { Suite } from '../suite/suite.js';
import { composeStores } from './compose.js';
import { databaseSetUp, oneOrMore } from './database-set-up.js';
import { prismaSchema } from './prisma.js';
import type { Project } from './project.js';
import { sqliteSettings } from './sqlite.js';
import { serverSettings, storesBehind, type Stores } from './stores.js';
import { variablesOf, type Variable } from './variables.js';
import { webServersOf } from './web-servers.js';

const imports = (names: string): RegExp =>
  new RegExp(`(from |import |require\\(|import\\()['"](${names})(/[^'"]*)?['"]`);
const CLIENTS = {
  postgres: imports(
    'pg|postgres|pg-promise|slonik|@prisma/adapter-pg|@mikro-orm/postgresql|drizzle-orm/(node-postgres|postgres-js)',
  ),
  mysql: imports('mysql2?|mariadb|@prisma/adapter-mariadb|@mikro-orm/mysql|drizzle-orm/mysql2'),
  redis: imports('ioredis|redis|@redis/client|bullmq'),
};
const SQLITE = imports(
  'better-sqlite3|sqlite3?|node:sqlite|libsql|@libsql/client|drizzle-orm/better-sqlite3',
);
/** These load their driver themselves. */
const ANY_SQL = imports(
  'knex|sequelize|sequelize-typescript|objection|typeorm|@nestjs/typeorm|@prisma/client',
);

export type Services = Stores &
  Pick<
    Suite,
    'sqlite' | 'json' | 'migrations' | 'prepare' | 'seeds' | 'env' | 'webServer' | 'hosts' | 'standIns'
  >;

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

/** The database of a library that can work with several. */
function dialectOf({ manifest: { dependencies = {} } }: Project): Stores {
  const provider = prismaSchema()?.provider;
  if (provider) return { postgres: provider.startsWith('postgres'), mysql: provider === 'mysql' };
  if (dependencies.pg ?? dependencies.mysql2) return { postgres: !!dependencies.pg, mysql: !dependencies.pg };
  const container = composeStores().find(({ store }) => store !== 'redis');
  return container ? { [container.store]: true } : {};
}

export function servicesOf(project: Project, isConfined = false): Services {
  const { code } = project;
  const variables = variablesOf(project).filter(({ name }) => !/^TEMPORAL(?!.*QUEUE)/.test(name));
  const shown = [storesBehind(variables), ANY_SQL.test(code) ? dialectOf(project) : {}];
  const [postgres, mysql, redis] = (['postgres', 'mysql', 'redis'] as const).map(
    (store) => CLIENTS[store].test(code) || shown.some((stores) => stores[store]) || undefined,
  );
  const mayHaveFile = SQLITE.test(code) || (ANY_SQL.test(code) && !postgres && !mysql);
  const { sqlite, env: paths } = mayHaveFile ? sqliteSettings(code, variables) : { env: {} };
  const settings = { ...serverSettings(variables, { postgres, mysql, redis }), ...paths };
  const { webServers, env: urls } = webServersOf(
    project,
    variables.filter(({ name }) => !(name in settings) && !/^(DATABASE|MYSQL|REDIS|AMQP)_URL$/.test(name)),
  );
  const env = { ...sampleSettings(variables), ...settings, ...urls };
  return {
    ...{ postgres, mysql, sqlite },
    ...((postgres ?? mysql ?? sqlite) && databaseSetUp(code, isConfined)),
    redis,
    webServer: oneOrMore(webServers),
    env: Object.keys(env).length > 0 ? env : undefined,
  };
}
