import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { explain, UsageError } from '../core/errors.js';
import { nearest } from '../core/nearest.js';
import { findModule } from './find-module.js';
import { importSuite } from './import-suite.js';
import { suiteSchema, type Catalogue } from './suite-schema.js';
import type { Input, Suite } from './suite.js';

export interface LoadedSuite {
  name: string;
  /** What to type to load it again. */
  source: string;
  file: string;
  /** Absent if the suite gives its worker's command. */
  workflowsPath?: string;
  workerFiles: string[];
  definition: Suite;
  inputs: Record<string, Input>;
}

const BUNDLED = fileURLToPath(new URL('../../suites', import.meta.url));

function bundledNames(): string[] {
  return ['', 'bugs/'].flatMap((folder) =>
    readdirSync(join(BUNDLED, folder)).flatMap((file) =>
      file.endsWith('.js') ? folder + basename(file, '.js') : [],
    ),
  );
}

function locate(source: string): Pick<LoadedSuite, 'name' | 'source' | 'file'> {
  if (bundledNames().includes(source)) return { name: source, source, file: join(BUNDLED, `${source}.js`) };
  const file = resolve(source);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    const hint = /\.[cm]?[jt]s$/.test(source) ? '' : nearest(source, bundledNames());
    throw new UsageError(`"${source}" is neither a bundled suite nor a file.${hint}`);
  }
  return { name: basename(file).replace(/(\.suite)?\.\w+$/, ''), source: relative('', file), file };
}

/** Finds a suite by its bundled name or its path, and checks its shape. */
export async function readSuite(given: string, catalogue: Catalogue): Promise<LoadedSuite> {
  const { name, source, file } = locate(given);
  const definition = await importSuite(file).catch((cause: unknown) => {
    const hint = /\benv|[A-Z]{2,}_[A-Z_]{2,}/.test(explain(cause).replace(/\bERR_\w+/, ''))
      ? ". It is imported before the servers start, so import code that reads the environment later: activities: () => import('./activities')"
      : '';
    throw new UsageError(`${source} could not be loaded: ${explain(cause)}${hint}`);
  });
  if (!definition)
    throw new UsageError(`${source} has no default export. Use: export default defineSuite({ ... })`);
  const { error } = suiteSchema(catalogue).safeParse(definition);
  if (error) throw new UsageError(`${source} is not a valid suite:\n${z.prettifyError(error)}`);

  function moduleAt(key: string, path: string | URL): string {
    const named = typeof path === 'string' ? resolve(dirname(file), path) : fileURLToPath(path);
    const found = findModule(named);
    if (found) return found;
    // It may be what a `prepare` command builds.
    if (key === 'workerFile' && definition.prepare && /\.[cm]?js$/.test(named)) return named;
    const beside = existsSync(dirname(named)) ? readdirSync(dirname(named)) : [];
    throw new UsageError(`${source}: ${key}: there is no ${named}.${nearest(basename(named), beside)}`);
  }
  const workflowsPath =
    definition.workflowsPath === undefined ? undefined : moduleAt('workflowsPath', definition.workflowsPath);
  const workerFiles = [definition.workerFile ?? []].flat().map((each) => moduleAt('workerFile', each));
  const inputs = definition.inputs ?? { default: { args: definition.input! } };
  const unknown = definition.together?.flat().find((input) => !Object.hasOwn(inputs, input));
  if (unknown !== undefined)
    throw new UsageError(
      `${source}: together: there is no input "${unknown}".${nearest(unknown, Object.keys(inputs))}`,
    );
  return { name, source, file, workflowsPath, workerFiles, definition, inputs };
}

/** The suite files of the current folder. */
export function suiteFiles(needed = true): string[] {
  const files = readdirSync('.').filter((file) => /\.suite\.[cm]?[jt]s$/.test(file));
  if (files.length > 0 || !needed) return files.sort();
  throw new UsageError(
    'There is no *.suite.ts here. Name a suite, such as "order", or start one with: npx saga-chaos init',
  );
}
