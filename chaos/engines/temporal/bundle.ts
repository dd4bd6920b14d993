import { realpathSync } from 'node:fs';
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
import { addInterceptors } from './add-interceptors.js';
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
async function buildOnce(options: BundleOptions, aliases: Aliases): Promise<Built> {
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

/** The SDK's compiler reads any `.swcrc` beside the code, although a worker that runs compiled code never meets it. */
function withoutSwcrc(options: BundleOptions): BundleOptions {
  return {
    ...options,
    webpackConfigHook(config) {
      for (const rule of (config.module?.rules ?? []) as { use?: { loader?: string; options?: object } }[])
        if (rule.use?.loader?.includes('swc-loader'))
          rule.use.options = { ...rule.use.options, swcrc: false };
      return options.webpackConfigHook?.(config) ?? config;
    },
  };
}

function build(options: BundleOptions, aliases: Aliases): Promise<Built> {
  return buildOnce(options, aliases).catch(() => buildOnce(withoutSwcrc(options), aliases));
}

export async function bundle(options: BundleOptions, aliases?: Aliases): Promise<string> {
  // What these depend on, webpack cannot tell.
  if (aliases ?? options.webpackConfigHook ?? options.plugins) return (await build(options, aliases)).code;
  const settings = { options, versions: versions(), here: import.meta.url };
  return cachedBundle(settings, () => build(options, undefined));
}

/** With `versioned`, its workflows still ask for their versioning behaviour, which a proxy has to take out. */
export type Harness = { realWaits: boolean; versioned?: boolean } | 'none';

/** The clock's signal is not for the suite's interceptors, and their changes to options come before ours. */
function harnessInterceptors(harness: Harness): Record<'before' | 'after', string[]> {
  if (harness === 'none') return { before: [], after: [] };
  const files = (...names: string[]): string[] =>
    names.map((name) => fileURLToPath(new URL(`sandbox/${name}.js`, import.meta.url)));
  const [waits, version] = [harness.realWaits ? [] : ['waits'], harness.versioned ? [] : ['unversioned']];
  return {
    before: files('call-site', 'clock'),
    after: files(...waits, 'trial-context', 'search-attributes', 'run-changes', ...version),
  };
}

/** A bundle of the worker's own, with the harness's interceptors around those that it has. */
export function adaptBundle(code: string, harness: Harness): Promise<string> {
  const { before, after } = harnessInterceptors(harness);
  return addInterceptors(code, before, after);
}

/** The suite's workflows, as its own worker would bundle them, between the harness's interceptors. */
export async function bundleSuite(suite: Bundled, harness: Harness): Promise<string> {
  const { dataConverter, interceptors, bundlerOptions, plugins = [] } = suite.definition.worker ?? {};
  const { before, after } = harnessInterceptors(harness);
  return bundle(
    {
      ...bundlerOptions,
      ...(plugins.length > 0 && { plugins: plugins as BundleOptions['plugins'] }),
      // Webpack follows links, and would then miss the entry file that the SDK makes up beside this one.
      workflowsPath: realpathSync(suite.workflowsPath),
      payloadConverterPath: dataConverter?.payloadConverterPath,
      failureConverterPath: dataConverter?.failureConverterPath,
      workflowInterceptorModules: [...before, ...(interceptors?.workflowModules ?? []), ...after],
    },
    pathAliases(suite.file),
  );
}
