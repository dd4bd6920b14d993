import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import type { BundleOptions } from '@temporalio/worker';
import type { Compiler } from 'webpack';
import type { LoadedSuite } from '../suite/load-suite.js';
import type { Suite } from '../suite/suite.js';
import { findModule, pathAliases } from '../suite/find-module.js';

const HERE = dirname(fileURLToPath(import.meta.url));

/** Bundles workflows in silence. Webpack's complaints, which the SDK only logs, go into the error. */
export async function bundle(options: BundleOptions): Promise<string> {
  const complaints: string[] = [];
  const logger = new DefaultLogger('ERROR', ({ message }) => complaints.push(message));
  try {
    return (await bundleWorkflowCode({ ...options, logger })).code;
  } catch (cause) {
    const lines = complaints.map((line) => stripVTControlCharacters(line));
    const first = lines.findIndex((line) => line.includes('ERROR'));
    throw first < 0 ? cause : new Error(`\n${lines.slice(first, first + 16).join('\n')}\n`, { cause });
  }
}

export type Bundled = Pick<LoadedSuite, 'file' | 'workflowsPath'> & { definition: Pick<Suite, 'worker'> };

function resolution({ file }: Bundled): { apply(compiler: Compiler): void } {
  const aliases = pathAliases(file);
  return {
    apply: ({ hooks }) =>
      hooks.normalModuleFactory.tap('saga-chaos', (factory) =>
        factory.hooks.beforeResolve.tap('saga-chaos', (module) => {
          // A bundle works with one copy of the SDK only, and that has to be the worker's.
          if (/^@temporalio\/(workflow|common)(\/|$)/.test(module.request)) module.context = HERE;
          else if (!/^\.|^\//.test(module.request) && !module.context.includes('node_modules')) {
            module.request = aliases(module.request).map(findModule).find(Boolean) ?? module.request;
          }
        }),
      ),
  };
}

/** The suite's workflows, as its own worker would bundle them, between the harness's interceptors. */
export function bundleSuite(suite: Bundled, harness: 'short-waits' | 'real-waits' | 'none'): Promise<string> {
  const { dataConverter, interceptors, bundlerOptions } = suite.definition.worker ?? {};
  const ours = (name: string): string[] =>
    harness === 'none' ? [] : [fileURLToPath(new URL(`../sandbox/${name}.js`, import.meta.url))];
  return bundle({
    ...bundlerOptions,
    workflowsPath: suite.workflowsPath,
    payloadConverterPath: dataConverter?.payloadConverterPath,
    failureConverterPath: dataConverter?.failureConverterPath,
    // The clock's signal is not for the suite's interceptors, and their changes to options come before ours.
    workflowInterceptorModules: [
      ...ours('clock'),
      ...(interceptors?.workflowModules ?? []),
      ...(harness === 'short-waits' ? ours('waits') : []),
      ...ours('trial-context'),
    ],
    webpackConfigHook(given) {
      const config = bundlerOptions?.webpackConfigHook?.(given) ?? given;
      return { ...config, plugins: [...(config.plugins ?? []), resolution(suite)] };
    },
  });
}

const bundles = new WeakMap<object, Map<string, Promise<string>>>();

/** Suites of one `run` often share their workflows, and bundling takes seconds. */
export function bundleOnce(run: object, suite: LoadedSuite, realWaits: boolean): Promise<string> {
  const waits = realWaits ? 'real-waits' : 'short-waits';
  if (suite.definition.worker) return bundleSuite(suite, waits);
  const known = bundles.get(run) ?? bundles.set(run, new Map()).get(run)!;
  // The suite's folder decides its path aliases.
  const key = JSON.stringify([suite.workflowsPath, dirname(suite.file)]);
  return known.get(key) ?? known.set(key, bundleSuite(suite, waits)).get(key)!;
}
