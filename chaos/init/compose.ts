// What a project's Compose files say of its stores and of its own settings. Nothing in them is started.
import { dirname, join, resolve, sep } from 'node:path';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { pathInRepository } from '../store/repository.js';
import { readText } from './package.js';
import { filesIn, foldersUp } from './repository-files.js';

export type Store = 'postgres' | 'mysql' | 'redis';

const KINDS: Record<Store, { image: RegExp; port: number }> = {
  postgres: { image: /^(postgres(ql)?|postgis|pgvector|timescaledb(-ha)?)$/, port: 5432 },
  mysql: { image: /^(mysql(-server)?|mariadb)$/, port: 3306 },
  redis: { image: /^(redis(-stack(-server)?)?|valkey)$/, port: 6379 },
};

const text = z.coerce.string();
const command = z
  .union([z.string(), z.array(text)])
  .optional()
  .catch(undefined);
const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.preprocess((given) => [given ?? []].flat(), z.array(item)).catch([]);

/** Compose has a short and a long form for most keys. Each is read into the short one. */
const serviceSchema = z.object({
  image: z.string().optional(),
  entrypoint: command,
  command,
  working_dir: z.string().optional(),
  build: z
    .union([
      z.string().transform((context) => ({ context, dockerfile: undefined, target: undefined })),
      z.object({
        context: z.string().default('.'),
        dockerfile: z.string().optional(),
        target: z.string().optional(),
      }),
    ])
    .optional(),
  ports: listOf(
    z.union([
      z.object({ published: text, target: text }).transform((port) => `${port.published}:${port.target}`),
      text,
    ]),
  ),
  volumes: listOf(
    z.union([
      z.string(),
      z.object({ source: text, target: text }).transform((volume) => `${volume.source}:${volume.target}`),
    ]),
  ),
  env_file: listOf(z.union([z.string(), z.object({ path: z.string() }).transform(({ path }) => path)])),
  environment: z
    .union([
      z.array(z.string()),
      z
        .record(z.string(), text.nullable())
        .transform((all) => Object.entries(all).map(([name, value]) => `${name}=${value ?? ''}`)),
    ])
    .catch([]),
});
const fileSchema = z.object({ services: z.record(z.string(), serviceSchema.catch(serviceSchema.parse({}))) });

type Service = z.infer<typeof serviceSchema> & { name: string; folder: string };

/** `${NAME:-value}` is that value. The user's own variables stay out of it, since they may be secrets. */
const withDefaults = (yaml: string): string => yaml.replace(/\$\{\w+(?::?-([^{}]*)|:?\?[^{}]*)?\}/g, '$1');

/** Compose takes a file of any name, so it is known by its `services`. */
export function composeServices(): Service[] {
  const files = filesIn(foldersUp().at(-1)!, ['{*/,*/*/,}*.{yml,yaml}', '.devcontainer/*.{yml,yaml}']);
  return [...new Set([...files, ...filesIn('.', '*.{yml,yaml}')])].flatMap((file) => {
    const yaml = readText(file);
    if (!/^services:/m.test(yaml)) return [];
    const document = parseDocument(withDefaults(yaml), { merge: true, logLevel: 'silent' });
    const { data } = fileSchema.safeParse(
      document.errors.length === 0 && document.toJS({ maxAliasCount: -1 }),
    );
    return Object.entries(data?.services ?? {}).map(([name, each]) => ({
      ...each,
      name,
      folder: dirname(file),
    }));
  });
}

export interface ComposeStore {
  store: Store;
  /** The name by which other containers reach it, and the ports by which this machine does. */
  host: string;
  ports: string[];
  /** The files and folders that its image runs when it first starts. */
  scripts: string[];
}

export function composeStores(): ComposeStore[] {
  return composeServices().flatMap(({ name, folder, image = '', ports, volumes }) => {
    const mapped = ports.map((each) =>
      each
        .replace(/\/\w+$/, '')
        .split(':')
        .slice(-2),
    );
    const imageName = image
      .replace(/[:@][^/]*$/, '')
      .split('/')
      .at(-1)!;
    const [store] =
      Object.entries(KINDS).find(
        ([, kind]) => kind.image.test(imageName) || mapped.some((pair) => Number(pair.at(-1)) === kind.port),
      ) ?? [];
    const scripts = volumes.flatMap((volume) => {
      const [source, target] = volume.split(':');
      return source!.startsWith('.') && target?.startsWith('/docker-entrypoint-initdb.d')
        ? join(folder, source!)
        : [];
    });
    return store ? { store: store as Store, host: name, ports: mapped.map(([port]) => port!), scripts } : [];
  });
}

function runsProject({ folder, build, working_dir: workingDir }: Service): boolean {
  const [here, path] = [resolve('.'), pathInRepository()];
  const context = build && resolve(folder, build.context);
  if (path && workingDir?.replace(/\/$/, '').endsWith(`/${path}`)) return true;
  return context === here || (!!context && resolve(context, build.dockerfile ?? '').startsWith(here + sep));
}

/** Those of the containers that run this project's code. A worker's come last, so that they win. */
export function composeSettings(): { files: string[]; env: Record<string, string> } {
  const own = composeServices()
    .filter(runsProject)
    .sort((a, b) => Number(/worker/i.test(a.name)) - Number(/worker/i.test(b.name)));
  const settings = own.flatMap(({ environment }) => environment).map((each) => each.split(/=(.*)/s, 2));
  return {
    files: own.flatMap(({ folder, env_file: files }) => files.map((file) => join(folder, file))),
    env: Object.fromEntries(settings.filter(([, value]) => value) as [string, string][]),
  };
}
