// The environment that a worker in another language needs, by the variables that its code reads.
import type { WorkerCommand } from '../../core/worker-command.js';
import { isLoopback } from '../../network/address.js';
import { TEMPORAL_PORT } from '../../sandbox/destinations.js';
import { databaseSetUp } from '../database-set-up.js';
import type { Project } from '../project.js';
import { sampleSettings, type Services } from '../services.js';
import { serverSettings } from '../stores.js';
import { envFiles, type Variable } from '../variables.js';
import { webServersOf } from '../web-servers.js';
import { filesWith } from './language.js';
import type { OtherProject } from './languages.js';

/** `os.environ["X"]`, `os.Getenv("X")`, `System.getenv().getOrDefault("X", "y")`, and helpers with such names. */
const READ =
  /env\w*(?:\(\))?(?:\.\w+)?[([]\s*["']([A-Z][A-Z\d_]*)["'](?:\s*,\s*(?:default=)?["']([^"']*))?/gi;
const POSTGRES =
  /^\s*(import|from) (psycopg|asyncpg|pg8000)|jackc\/pgx|lib\/pq|driver\/postgres|jdbc:postgresql|["']postgresql(\+\w+)?:/m;
const REDIS = /^\s*(import|from) redis\b|go-redis|redigo|redis\.clients|io\.lettuce/m;
const SERVES = /ListenAndServe|HTTPServer\(|uvicorn\.run|app\.run\(/;
const TEMPORAL_ADDRESS = /^TEMPORAL.*(HOST|HOSTNAME|ADDR|ADDRESS|URL|URI|TARGET|ENDPOINT|SERVER|PORT|GRPC)$/;
/** The SDKs' own readers of `TEMPORAL_ADDRESS`. */
const ENV_CONFIG = /\benvconfig\b|ClientConfigProfile/;
/** Client libraries read these themselves. */
const KEYS = { OPENAI_API_KEY: /openai|crewai/i, ANTHROPIC_API_KEY: /anthropic/i };

function variablesIn(code: string): Variable[] {
  const { samples, own } = envFiles();
  const reads = [...code.matchAll(READ)].filter(([, name]) => name === name!.toUpperCase());
  const keys = Object.entries(KEYS).flatMap(([name, used]) => (used.test(code) ? name : []));
  const names = [...reads.map(([, name]) => name!), ...Object.keys({ ...samples, ...own }), ...keys];
  return [...new Set(names)].map((name) => ({
    name,
    sample: samples[name] || undefined,
    fallback: reads.find((read) => read[1] === name && read[2])?.[2],
    own: own[name],
  }));
}

/** How the worker is to be led to the run's server. `own` is the code of the worker's own file. */
export function temporalSettings(
  { sources }: OtherProject,
  own: string,
): Pick<WorkerCommand, 'env' | 'temporalPort'> {
  const all = [...sources.values()].join('\n');
  const code = /Client\.connect\(|client\.(Dial|NewClient|NewLazyClient)|WorkflowServiceStubs\./.test(own)
    ? own
    : all;
  const fixed = /(?:connect\(|HostPort:|setTarget\()\s*["']([\w.-]+):(\d+)["']/.exec(code);
  const names = variablesIn(all).flatMap(({ name }) => (TEMPORAL_ADDRESS.test(name) ? name : []));
  if (!fixed && (names.length > 0 || ENV_CONFIG.test(code))) {
    const port = names.find((name) => /(?<!HOST_?)PORT$/.test(name));
    const part = (name: string): string =>
      name === port ? '.port' : port && /HOST(NAME)?$/.test(name) ? '.hostname' : '';
    const env = names.flatMap((name) =>
      name === 'TEMPORAL_ADDRESS' ? [] : [[name, `\${TEMPORAL_ADDRESS${part(name)}}`] as const],
    );
    return env.length > 0 ? { env: Object.fromEntries(env) } : {};
  }
  // In its own network, the usual port leads to the run's server under any name.
  return fixed && Number(fixed[2]) !== TEMPORAL_PORT ? { temporalPort: Number(fixed[2]) } : {};
}

/** No address or key of the user's own is left to the worker, since `--unconfined` would let it use them. */
function placeholders(variables: Variable[]): Record<string, string> {
  const isLocal = (url = ''): boolean => isLoopback(URL.parse(url)?.hostname ?? '');
  return Object.fromEntries(
    variables.flatMap(({ name, own, sample, fallback }) => {
      if (/(KEY|TOKEN|SECRET)$/.test(name)) return [[name, 'example']];
      if (!/(URL|URI|ORIGIN|ENDPOINT)$/.test(name)) return [];
      const url = process.env[name] ?? own ?? fallback ?? sample;
      // Only a URL in the suite's `env` gets faults.
      const plain = url?.startsWith('http') && isLocal(url) && !/[@?]/.test(url);
      return [[name, plain ? url! : 'https://service.invalid']];
    }),
  );
}

export function servicesFor(project: Project, { language, sources }: OtherProject): Services {
  const code = [...sources.values()].join('\n');
  const [postgres, redis] = [POSTGRES, REDIS].map((client) => client.test(code) || undefined);
  const variables = variablesIn(code).filter(({ name }) => !/^TEMPORAL(?!.*QUEUE)|^PORT$/.test(name));
  const settings = serverSettings(variables, { postgres, redis });
  const isOurs = (name: string): unknown =>
    (postgres && name === 'DATABASE_URL') || (redis && name === 'REDIS_URL');
  const others = variables.filter(({ name }) => !(name in settings) && !isOurs(name));

  const served = webServersOf(project, others);
  const [urlVariable, ...more] = others.flatMap(({ name }) =>
    /_(URL|ORIGIN|ENDPOINT)$/.test(name) ? name : [],
  );
  const [lone, ...further] = filesWith(sources, SERVES).flatMap((file) => {
    const text = sources.get(file)!;
    return (/["']PORT["']/.test(text) && !language.sdk.test(text) && language.program(file, text)) || [];
  });
  // A lone server that listens on PORT is taken to be behind every URL.
  if (served.webServers.length === 0 && lone && further.length === 0 && urlVariable) {
    served.webServers.push({ command: lone, urlVariable, timeout: language.timeout });
    for (const name of more) served.env[name] = `\${${urlVariable}}`;
  }

  const unserved = others.filter(
    ({ name }) => !served.webServers.some((server) => server.urlVariable === name),
  );
  const env = { ...sampleSettings(variables), ...placeholders(unserved), ...settings, ...served.env };
  return {
    postgres,
    ...(postgres && databaseSetUp(code, false)),
    redis,
    webServer: served.webServers.length > 1 ? served.webServers : served.webServers[0],
    env: Object.keys(env).length > 0 ? env : undefined,
  };
}
