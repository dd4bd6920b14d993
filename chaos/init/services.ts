// What a project needs to have running, by what its code imports and reads from the environment.
import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { globSync } from 'tinyglobby';
import { shellWord } from '../core/printable.js';
import type { Suite } from '../suite/suite.js';
import type { Project } from './project.js';

const imports = (names: string): RegExp =>
  new RegExp(`(from |require\\(|import\\()['"](${names})(/[^'"]*)?['"]`);
const POSTGRES = imports('pg|postgres|pg-promise|slonik|@prisma/client|@nestjs/typeorm|typeorm');
const REDIS = imports('ioredis|redis|@redis/client|bullmq');

const MIGRATIONS = [
  'drizzle/*.sql',
  'prisma/migrations/*/migration.sql',
  '**/migrations/*.up.sql',
  '**/migrations/*.sql',
  '**/schema.sql',
  '**/init*.sql',
];

const PARTS: [RegExp, string][] = [
  [/(URL|URI|DSN|STRING)$/, ''],
  [/HOST(NAME)?$/, '.hostname'],
  [/PORT$/, '.port'],
  [/USER(NAME)?$/, '.username'],
  [/PASS(WORD)?$/, '.password'],
  [/(NAME|DATABASE|POSTGRES_DB)$/, '.database'],
];

export type Services = Pick<Suite, 'postgres' | 'redis' | 'migrations' | 'env' | 'webServer'>;

/** The variables that its code reads, by `process.env.NAME` or through NestJS's settings. */
function variablesOf(project: Project): string[] {
  const code = project
    .filesWith(/./)
    .map((file) => project.texts.get(file))
    .join('\n');
  const read = code.matchAll(
    /process\.env(?:\.|\[['"])(\w+)|\.get(?:OrThrow)?(?:<\w+>)?\(['"]([A-Z][A-Z\d]*_\w+)['"]/g,
  );
  return [...new Set([...read].map(([, plain, nest]) => (plain ?? nest)!))];
}

/** The project's one HTTP server that is no part of its Temporal code, if its activities take a URL that nothing sets. */
function standIn(project: Project, unset: string[]): Pick<Services, 'webServer' | 'env'> {
  const [file, ...others] = project
    .filesWith(/\.listen\(/)
    .filter(
      (each) =>
        /env\.PORT\b/.test(project.texts.get(each)!) && !/temporal|@nestjs/i.test(project.texts.get(each)!),
    );
  const [urlVariable, ...more] = unset.filter((name) => /_(URL|ORIGIN|BASE|ENDPOINT)$/.test(name));
  if (!file || others.length > 0 || !urlVariable) return {};
  return {
    webServer: { command: `${file.endsWith('ts') ? 'npx tsx' : 'node'} ${shellWord(file)}`, urlVariable },
    env: Object.fromEntries(more.map((name) => [name, `\${${urlVariable}}`])),
  };
}

/** The plain settings of the project's sample environment, if it has no real one. Addresses and secrets are left out. */
function sampleSettings(variables: string[]): Record<string, string> {
  const [file] = existsSync('.env') ? [] : globSync('.env{.,_,-}{example,sample,template}');
  const settings = Object.entries(file ? parseEnv(readFileSync(file, 'utf8')) : {}) as [string, string][];
  const isPlain = (name: string): boolean =>
    !/(URL|URI|HOST|ADDRESS|PORT|NAMESPACE|PATH|KEY|TOKEN|SECRET|PASS(WORD)?)$/.test(name);
  return Object.fromEntries(
    settings.filter(([name, value]) => value && variables.includes(name) && isPlain(name)),
  );
}

export function servicesOf(project: Project): Services {
  const postgres = project.filesWith(POSTGRES).length > 0 || undefined;
  const redis = project.filesWith(REDIS).length > 0 || undefined;
  const variables = variablesOf(project).filter((name) => !/^TEMPORAL/.test(name));

  // Set even if the shell has them, since those would lead to the user's own servers.
  const env: Record<string, string> = {};
  for (const name of variables) {
    const url =
      postgres && /^(DB_|PG|POSTGRES|DATABASE)/.test(name)
        ? 'DATABASE_URL'
        : redis && /^REDIS/.test(name) && !/NAME$/.test(name) && 'REDIS_URL';
    const part = PARTS.find(([pattern]) => pattern.test(name))?.[1];
    if (url && part !== undefined && name !== url) env[name] = `\${${url}${part}}`;
    if (postgres && /^(DB|DATABASE)_(TYPE|DRIVER|DIALECT)$/.test(name)) env[name] = 'postgres';
    // Stripe's client refuses to be made without one.
    if (
      /^STRIPE_(SECRET_|API_)?KEY$/.test(name) &&
      project.filesWith(new RegExp(`Stripe\\(\\s*process\\.env\\.${name}`)).length > 0
    )
      env[name] = 'sk_test_example';
  }
  const served = standIn(
    project,
    variables.filter((name) => !(name in env) && !/^(DATABASE|REDIS|AMQP)_URL$/.test(name)),
  );
  const all = { ...sampleSettings(variables), ...env, ...served.env };
  return {
    postgres,
    migrations:
      postgres &&
      MIGRATIONS.find((pattern) => globSync(pattern, { ignore: ['**/node_modules/**'] }).length > 0),
    redis,
    webServer: served.webServer,
    env: Object.keys(all).length > 0 ? all : undefined,
  };
}
