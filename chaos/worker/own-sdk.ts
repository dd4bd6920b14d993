// The harness brings no Temporal SDK into a project. It takes all of the SDK from beside the project's
// @temporalio/worker, since messages of two copies do not mix. With none that will do, it installs one in its cache.
import Module, { createRequire, register } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const OLDEST_MINOR = 13;
const SPARE_VERSION = '1.28.0';
const WORKER = '@temporalio/worker';
const CLIENT = '@temporalio/client';
const GRPC = '@grpc/grpc-js';
const PARTS = ['activity', 'client', 'common', 'proto', 'worker', 'workflow'].map(
  (part) => `@temporalio/${part}`,
);

function resolveFrom(file: string, name: string): string | undefined {
  try {
    return createRequire(file).resolve(name);
  } catch {
    return undefined;
  }
}

async function installSpare(): Promise<string> {
  const { installOnce } = await import('../servers/install.js');
  const { execa } = await import('execa');
  const folder = await installOnce(`temporal-sdk-${SPARE_VERSION}`, async (prefix) => {
    console.error(`Installing Temporal SDK ${SPARE_VERSION} into ${prefix}`);
    const flags = ['--ignore-scripts', '--no-audit', '--loglevel=error'];
    await execa('npm', ['install', '--prefix', prefix, ...flags, `${WORKER}@${SPARE_VERSION}`]);
  }).catch((cause: unknown) => {
    throw new Error(`The project has no ${WORKER} 1.${OLDEST_MINOR} or later, and none could be installed`, {
      cause,
    });
  });
  return createRequire(join(folder, 'index.js')).resolve(WORKER);
}

/** Has each package resolve as it does from its anchor, for the importers below a folder. */
function redirect(anchors: Record<string, string>, folder: string): void {
  const NAME = /^@[^/]+\/[^/]+|$/;
  const loader = Module as unknown as {
    _resolveFilename: (name: string, parent?: { filename?: string }, ...rest: unknown[]) => string;
  };
  const resolve = loader._resolveFilename.bind(loader);
  const moduleAt = (filename: string): Module =>
    Object.assign(new Module(filename), { filename, paths: createRequire(filename).resolve.paths('x') });
  loader._resolveFilename = (name, parent, ...rest) => {
    const anchor = parent?.filename?.startsWith(folder) && anchors[NAME.exec(name)![0]];
    return resolve(name, anchor ? moduleAt(anchor) : parent, ...rest);
  };
  const urls = Object.entries(anchors).map(([name, file]) => [name, pathToFileURL(file).href]);
  const hook = `const urls = new Map(${JSON.stringify(urls)});
    export function resolve(name, context, next) {
      const parentURL = context.parentURL?.startsWith(${JSON.stringify(pathToFileURL(folder).href)}) && urls.get(${String(NAME)}.exec(name)[0]);
      return next(name, parentURL ? { ...context, parentURL } : context);
    }`;
  register(`data:text/javascript,${encodeURIComponent(hook)}`);
}

const here = fileURLToPath(import.meta.url);
const theirs = resolveFrom(here, WORKER);
const version = theirs && (createRequire(here)(`${WORKER}/package.json`) as { version: string }).version;
const willDo = Number(version?.split('.')[1]) >= OLDEST_MINOR;
const worker = willDo ? theirs! : await installSpare();

const parts = Object.fromEntries(PARTS.map((name) => [name, worker]));
const anchors = { ...parts, [GRPC]: createRequire(worker).resolve(CLIENT) };
// A package manager may link another copy to this package, or none.
const isAstray = Object.entries(anchors).some(
  ([name, anchor]) => resolveFrom(here, name) !== resolveFrom(anchor, name),
);
if (isAstray) redirect(anchors, fileURLToPath(new URL('../../', import.meta.url)));
if (!willDo) redirect(parts, '/');

/** The project's version, if another stands in for it. */
export const replacedSdk = willDo ? undefined : version;

/** For a child process, which has to do the same before it imports anything. */
export const OWN_SDK_FLAGS = isAstray ? ['--import', import.meta.url] : [];
