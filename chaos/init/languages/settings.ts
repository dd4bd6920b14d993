// The environment that a worker in another language needs, by the variables that its code reads.
import { groupBy } from '../../core/group-by.js';
import { unique } from '../../core/unique.js';
import type { WorkerCommand } from '../../core/worker-command.js';
import { isLoopback } from '../../network/address.js';
import { TEMPORAL_PORT } from '../../sandbox/destinations.js';
import { databaseSetUp, oneOrMore } from '../database-set-up.js';
import type { Project } from '../project.js';
import { sampleSettings, type Services } from '../services.js';
import { serverSettings, storesBehind } from '../stores.js';
import { envFiles } from '../variables.js';
import { webServersOf } from '../web-servers.js';
import type { Code, Setting } from './language.js';
import { callsIn, inside, literal, optionOf, pairsIn, STRINGS } from './syntax.js';

const POSTGRES_CLIENT = /^(psycopg|asyncpg|pg8000|org\.postgresql)|jackc\/pgx|lib\/pq|driver\/postgres/;
const POSTGRES_URL = /^(jdbc:postgresql|postgres(ql)?(\+\w+)?):\/\//;
const REDIS_CLIENT = /^(redis\b|io\.lettuce)|go-redis|redigo|springframework\.data\.redis/;
const TEMPORAL_ADDRESS =
  /TEMPORAL(?!_UI|_METRICS).*(HOST|HOSTNAME|ADDR|ADDRESS|URL|URI|TARGET|ENDPOINT|SERVER|PORT|GRPC)$/;
/** Client libraries read these themselves. */
const KEYS = { OPENAI_API_KEY: /openai|crewai|litellm/, ANTHROPIC_API_KEY: /anthropic/ };
export const IS_SECRET = /(KEY|TOKEN|SECRET)$/;
export const IS_URL = /(URL|URI|ORIGIN|ENDPOINT)$/;

const imported = ({ sources }: Code, module: RegExp): boolean =>
  sources.some(({ imports }) => imports.some((name) => module.test(name)));

export const stringsIn = ({ sources }: Pick<Code, 'sources'>): string[] =>
  sources.flatMap(({ root }) => inside(root, ...STRINGS)).map((node) => String(literal(node) ?? node.text));

/** `os.getenv("X")`, `System.getenv().getOrDefault("X", "y")`, and the project's own helpers with such names. */
function reads(code: Code): Setting[] {
  const calls = code.sources.flatMap(({ root }) => callsIn(root));
  return calls.flatMap(({ callee, args: [first, second] }) => {
    const name = /env/i.test(callee) ? code.text(first) : undefined;
    if (!name || !/^[A-Z][A-Z\d_]*$/.test(name)) return [];
    return { name, fallback: code.text(optionOf(second, 'default') ?? second) };
  });
}

export function settingsOf(code: Code): Setting[] {
  const { samples, own } = envFiles();
  const keys = Object.entries(KEYS).flatMap(([name, module]) => (imported(code, module) ? name : []));
  const named: Setting[] = [...Object.keys({ ...samples, ...own }), ...keys].map((name) => ({ name }));
  const all = groupBy([...code.language.settings(code), ...reads(code), ...named], ({ name }) => name);
  return [...all].map(([name, each]) => ({
    name,
    required: each.some(({ required }) => required),
    fallback: each.find(({ fallback }) => fallback !== undefined)?.fallback,
    sample: samples[name] || undefined,
    own: own[name],
  }));
}

const shownFor = ({ fallback, sample }: Setting): string[] =>
  [fallback, sample].flatMap((value) => value || []);

/** A URL with no credentials, on this machine. */
const isPlainLocal = (url = ''): boolean =>
  /^http[^@?]*$/.test(url) && isLoopback(URL.parse(url)?.hostname ?? '');

/** Each variable has a host of its own, so that a call shows which one it came by. */
export const madeUpHost = (name: string): string => `${name.toLowerCase().replaceAll('_', '-')}.invalid`;

/** The values to try for a variable, in turn. Of `.env`, only an address on this machine is no secret. */
export function valuesToTry(setting: Setting): string[] {
  const { name, own } = setting;
  const shown = shownFor(setting).filter((value) => !/^[a-z+]+:\/\//.test(value) || /^http/.test(value));
  if (IS_URL.test(name))
    return unique([...(isPlainLocal(own) ? [own!] : []), ...shown, `https://${madeUpHost(name)}`]);
  // The long one is 32 bytes in Base64, as a signing key or a cipher's may have to be.
  return unique([
    ...shown,
    'example',
    Buffer.from('example'.repeat(5), 'ascii').toString('base64', 0, 32),
    '1',
  ]);
}

/** How the worker is to be led to the run's server. In its own network, the usual port leads there under any name. */
export function temporalSettings(
  code: Code,
  settings: Setting[],
): Pick<WorkerCommand, 'env' | 'temporalPort'> {
  const addresses = settings.filter(({ name }) => TEMPORAL_ADDRESS.test(name));
  const port = addresses.find(({ name }) => /(?<!HOST_?)PORT$/.test(name));
  function part(setting: Setting): string {
    const isBare = port !== undefined || shownFor(setting).some((value) => !value.includes(':'));
    return setting === port ? '.port' : isBare && /HOST(NAME)?$/.test(setting.name) ? '.hostname' : '';
  }
  const env = [
    ...addresses.map((setting) => [setting.name, `\${TEMPORAL_ADDRESS${part(setting)}}`] as const),
    // The run's server has no TLS.
    ...settings.flatMap(({ name, own }) =>
      own && /^TEMPORAL.*(KEY|CERT)/.test(name) ? [[name, ''] as const] : [],
    ),
  ].filter(([name]) => name !== 'TEMPORAL_ADDRESS');

  const roots = code.sources.filter(code.usesSdk).map(({ root }) => root);
  const targets = [
    ...roots
      .flatMap(callsIn)
      .flatMap(({ callee, args }) => (/Client\.connect$|setTarget$/.test(callee) ? args[0] : [])),
    ...roots
      .flatMap(pairsIn)
      .flatMap(([name, value]) => (/^(HostPort|target_host)$/.test(name) ? value : [])),
  ];
  const fixed = targets
    .map((each) => Number(/^[\w.-]+:(\d+)$/.exec(code.text(each) ?? '')?.[1]))
    .find(Boolean);
  return {
    ...(env.length > 0 && { env: Object.fromEntries(env) }),
    ...(fixed && fixed !== TEMPORAL_PORT && { temporalPort: fixed }),
  };
}

const schemeOf = (setting: Setting): string | undefined =>
  [...shownFor(setting), setting.own].map((url) => POSTGRES_URL.exec(url ?? '')?.[1]).find(Boolean);

/** The harness's URL, in the form that the project's own has. JDBC and SQLAlchemy take no other. */
function inOwnForm(scheme: string | undefined, code: Code): string {
  const [host, port, database, user, password] = ['hostname', 'port', 'database', 'username', 'password'].map(
    (name) => `\${DATABASE_URL.${name}}`,
  );
  if (scheme?.startsWith('jdbc'))
    return `${scheme}://${host}:${port}/${database}?user=${user}&password=${password}`;
  if (!scheme?.includes('+') && !imported(code, /^sql(alchemy|model)/)) return '${DATABASE_URL}';
  const usual = imported(code, /^sqlalchemy\.ext\.asyncio/) ? 'postgresql+asyncpg' : 'postgresql';
  return `${scheme ?? usual}://${user}:${password}@${host}:${port}/${database}`;
}

/** No address or key of the user's own is left to the worker, since `--unconfined` would let it use them. */
function placeholder(setting: Setting): string | undefined {
  const { name, required, fallback, own = process.env[name] } = setting;
  if (required || (own && IS_URL.test(name))) return valuesToTry(setting)[0];
  return IS_SECRET.test(name) && (own || !fallback) ? 'example' : undefined;
}

export function servicesFor(project: Project, code: Code): Services {
  const variables = settingsOf(code).filter(({ name }) => !/TEMPORAL(?!.*QUEUE)|^PORT$/.test(name));
  const texts = [...stringsIn(code), ...variables.flatMap(shownFor)];
  const namesPostgres = texts.some((text) => POSTGRES_URL.test(text) || text.endsWith('backends.postgresql'));
  const behind = storesBehind(variables);
  const postgres = imported(code, POSTGRES_CLIENT) || namesPostgres || behind.postgres;
  const redis = imported(code, REDIS_CLIENT) || behind.redis;
  const valuesOf = (
    all: Setting[],
    value: (setting: Setting) => string | undefined,
  ): Record<string, string> =>
    Object.fromEntries(all.flatMap((each) => [value(each) ?? []].flat().map((text) => [each.name, text])));

  const byName = serverSettings(variables, { postgres, redis });
  const urls = variables.filter(
    (each) => schemeOf(each) || each.name === 'DATABASE_URL' || byName[each.name] === '${DATABASE_URL}',
  );
  const shown = urls.map(schemeOf).find(Boolean);
  const stores = {
    ...byName,
    ...(postgres && valuesOf(urls, (each) => inOwnForm(schemeOf(each) ?? shown, code))),
    // This client insists on TLS unless it is told otherwise.
    ...(imported(code, /lib\/pq$/) && { PGSSLMODE: 'disable' }),
  };
  const isOurs = (name: string): unknown =>
    (postgres && name === 'DATABASE_URL') || (redis && name === 'REDIS_URL');
  const others = variables.filter(({ name }) => !(name in stores) && !isOurs(name));
  const served = webServersOf(project, others);
  const unserved = others.filter(({ name }) => !served.webServers.some((each) => each.urlVariable === name));
  const samples = sampleSettings(others.filter(({ sample, fallback }) => sample !== fallback));
  const env = Object.entries({
    ...samples,
    ...valuesOf(unserved, placeholder),
    ...stores,
    ...served.env,
  }).filter(([name, value]) => value !== `\${${name}}`);
  return {
    postgres,
    ...(postgres && databaseSetUp(code.sources.map(({ root }) => root.text).join('\n'), false)),
    redis,
    webServer: oneOrMore(served.webServers),
    env: env.length > 0 ? Object.fromEntries(env) : undefined,
  };
}
