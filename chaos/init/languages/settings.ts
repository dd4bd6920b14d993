// The environment that a worker in another language needs, by the variables that its code reads.
import { groupBy } from '../../core/group-by.js';
import { unique } from '../../core/unique.js';
import type { WorkerCommand } from '../../core/worker-command.js';
import { isLoopback } from '../../network/address.js';
import { TEMPORAL_PORT } from '../../sandbox/destinations.js';
import { databaseSetUp, oneOrMore } from '../database-set-up.js';
import type { Project } from '../project.js';
import { sampleSettings, type Services } from '../services.js';
import { envFiles } from '../variables.js';
import { webServersOf } from '../web-servers.js';
import { imported } from './code.js';
import type { Code, Setting } from './language.js';
import { hasDatabase, storesOf } from './own-stores.js';
import { callsIn, optionOf, pairsIn } from './syntax.js';

const TEMPORAL_ADDRESS =
  /TEMPORAL(?!_UI|_METRICS).*(HOST|HOSTNAME|ADDR|ADDRESS|URL|URI|TARGET|ENDPOINT|SERVER|PORT|GRPC)$/;
/** Client libraries read these themselves. */
const KEYS = { OPENAI_API_KEY: /openai|crewai|litellm/, ANTHROPIC_API_KEY: /anthropic/ };
export const IS_SECRET = /(KEY|TOKEN|SECRET)$/;
export const IS_URL = /(URL|URI|ORIGIN|ENDPOINT)$/;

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

/** No address or key of the user's own is left to the worker, since `--unconfined` would let it use them. */
function placeholder(setting: Setting): string | undefined {
  const { name, required, fallback, own = process.env[name] } = setting;
  if (required || (own && IS_URL.test(name))) return valuesToTry(setting)[0];
  return IS_SECRET.test(name) && (own || !fallback) ? 'example' : undefined;
}

export function servicesFor(project: Project, code: Code): Services {
  const variables = settingsOf(code).filter(({ name }) => !/TEMPORAL(?!.*QUEUE)|^PORT$/.test(name));
  const { env: stores, ...started } = storesOf(code, variables);
  const others = variables.filter(
    ({ name }) => !(name in stores) && !(started.redis && name === 'REDIS_URL'),
  );
  const served = webServersOf(project, others);
  const unserved = others.filter(({ name }) => !served.webServers.some((each) => each.urlVariable === name));
  const samples = sampleSettings(others.filter(({ sample, fallback }) => sample !== fallback));
  const placeholders = unserved.flatMap((each) =>
    [placeholder(each) ?? []].flat().map((text) => [each.name, text] as const),
  );
  const env = Object.entries({
    ...samples,
    ...Object.fromEntries(placeholders),
    ...stores,
    ...served.env,
  }).filter(([name, value]) => value !== `\${${name}}`);
  return {
    ...started,
    ...(hasDatabase(started) && databaseSetUp(code.sources.map(({ root }) => root.text).join('\n'), false)),
    webServer: oneOrMore(served.webServers),
    env: env.length > 0 ? Object.fromEntries(env) : undefined,
  };
}
