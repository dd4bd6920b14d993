// A project whose Temporal SDK is too old for the harness is run on the copy that @temporalio/testing brings.
import Module, { createRequire, register } from 'node:module';
import { pathToFileURL } from 'node:url';

const OLDEST_MINOR = 13;
const require = createRequire(import.meta.url);

const { version } = require('@temporalio/worker/package.json') as { version: string };

/** The project's version, if another stands in for it. */
export const replacedSdk = Number(version.split('.')[1]) < OLDEST_MINOR ? version : undefined;

if (replacedSdk) {
  const anchor = require.resolve('@temporalio/testing');
  const ours = /^@temporalio\/(activity|client|common|worker|workflow|proto)(\/|$)/;
  const loader = Module as unknown as {
    _resolveFilename: (name: string, parent?: object, ...rest: unknown[]) => string;
  };
  const resolve = loader._resolveFilename.bind(loader);
  const beside = Object.assign(new Module(anchor), {
    filename: anchor,
    paths: createRequire(anchor).resolve.paths('x'),
  });
  loader._resolveFilename = (name, parent, ...rest) =>
    resolve(name, ours.test(name) ? beside : parent, ...rest);
  const parentURL = JSON.stringify(pathToFileURL(anchor).href);
  const hook = `export const resolve = (name, context, next) => next(name, ${String(ours)}.test(name) ? { ...context, parentURL: ${parentURL} } : context);`;
  register(`data:text/javascript,${encodeURIComponent(hook)}`);
}

/** For a child process, which has to do the same before it imports anything. */
export const OWN_SDK_FLAGS = replacedSdk ? ['--import', import.meta.url] : [];
