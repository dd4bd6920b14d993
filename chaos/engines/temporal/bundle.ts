import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { bundleWorkflowCode, DefaultLogger, type BundleOptions } from '@temporalio/worker';
import type { Compilation, Compiler } from 'webpack';
import { versions } from '../../store/versions.js';
import { findModule, pathAliases } from '../../suite/find-module.js';
import type { LoadedSuite } from '../../suite/read-suite.js';
import type { Suite } from '../../suite/suite.js';
import { cachedBundle, type Built } from './bundle-cache.js';

const SDK = dirname(createRequire(import.meta.url).resolve('@temporalio/worker'));

export type Bundled = Required<Pick<LoadedSuite, 'file' | 'workflowsPath'>> & {
  definition: Pick<Suite, 'worker'>;
};

type Aliases = ReturnType<typeof pathAliases>;

function resolveImports({ hooks }: Compiler, aliases: Aliases): void {
  hooks.normalModuleFactory.tap('saga-chaos', (factory) =>
    factory.hooks.beforeResolve.tap('saga-chaos', (module) => {
      // A bundle works with one copy of the SDK only, and that has to be the worker's.
      if (/^@temporalio\/(workflow|common)(\/|$)/.test(module.request)) module.context = SDK;
      else if (!/^\.|^\//.test(module.request) && !module.context.includes('node_modules')) {
        module.request = aliases?.(module.request).map(findModule).find(Boolean) ?? module.request;
      }
    }),
  );
}

/** Bundles workflows in silence. Webpack's complaints, which the SDK only logs, go into the error. */
async function build(options: BundleOptions, aliases: Aliases): Promise<Built> {
  const complaints: string[] = [];
  let compilation!: Compilation;
  function plugin(compiler: Compiler): void {
    resolveImports(compiler, aliases);
    compiler.hooks.done.tap('saga-chaos', (stats) => void ({ compilation } = stats));
  }
  try {
    const { code } = await bundleWorkflowCode({
      ...options,
      logger: new DefaultLogger('ERROR', ({ message }) => complaints.push(message)),
      webpackConfigHook(given) {
        const config = options.webpackConfigHook?.(given) ?? given;
        return { ...config, plugins: [...(config.plugins ?? []), { apply: plugin }] };
      },
    });
    return { code, compilation };
  } catch (cause) {
    const lines = complaints.map((line) => stripVTControlCharacters(line));
    const first = lines.findIndex((line) => line.includes('ERROR'));
    throw first < 0 ? cause : new Error(`\n${lines.slice(first, first + 16).join('\n')}\n`, { cause });
  }
}

export async function bundle(options: BundleOptions, aliases?: Aliases): Promise<string> {
  // What these depend on, webpack cannot tell.
  if (aliases ?? options.webpackConfigHook ?? options.plugins) return (await build(options, aliases)).code;
  const settings = { options, versions: versions(), here: import.meta.url };
  return cachedBundle(settings, () => build(options, undefined));
}

/** The suite's workflows, as its own worker would bundle them, between the harness's interceptors. */
export async function bundleSuite(
  suite: Bundled,
  harness: 'short-waits' | 'real-waits' | 'none',
): Promise<string> {
  const { dataConverter, interceptors, bundlerOptions, plugins = [] } = suite.definition.worker ?? {};
  const ours = (name: string): string[] =>
    harness === 'none' ? [] : [fileURLToPath(new URL(`sandbox/${name}.js`, import.meta.url))];
  return bundle(
    {
      ...bundlerOptions,
      ...(plugins.length > 0 && { plugins: plugins as BundleOptions['plugins'] }),
      workflowsPath: suite.workflowsPath,
      payloadConverterPath: dataConverter?.payloadConverterPath,
      failureConverterPath: dataConverter?.failureConverterPath,
      // The clock's signal is not for the suite's interceptors, and their changes to options come before ours.
      workflowInterceptorModules: [
        ...ours('call-site'),
        ...ours('clock'),
        ...(interceptors?.workflowModules ?? []),
        ...(harness === 'short-waits' ? ours('waits') : []),
        ...ours('trial-context'),
        ...ours('search-attributes'),
        ...ours('run-changes'),
      ],
    },
    pathAliases(suite.file),
  );
}
