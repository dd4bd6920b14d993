import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { UsageError } from '../errors.js';
import { FAULT_KINDS } from '../faults/kinds.js';
import type { Invariant } from '../invariants/invariant.js';
import { INVARIANTS } from '../invariants/invariants.js';
import { importSuite } from './import-suite.js';
import { nearest } from './nearest.js';
import type { Suite } from './suite.js';

export interface LoadedSuite {
  name: string;
  /** What to type to load it again. */
  source: string;
  file: string;
  workflowsPath: string;
  definition: Suite;
  invariants: Invariant[];
}

const BUNDLED = fileURLToPath(new URL('../../suites', import.meta.url));

const func = z.custom((value) => typeof value === 'function', 'Expected a function');

function closed<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `Unknown key "${issue.keys[0]}".${nearest(issue.keys[0]!, Object.keys(shape))}`
        : undefined,
  });
}

function switches(things: { name: string }[]): z.ZodType {
  return closed(Object.fromEntries(things.map(({ name }) => [name, z.boolean().optional()]))).optional();
}

const notEmpty = [(record: object) => Object.keys(record).length > 0, 'Expected at least one'] as const;

const suiteSchema = closed({
  workflowsPath: z.union([z.string(), z.instanceof(URL)]),
  workflow: z.string(),
  activities: z.custom(
    (value) => Object(value) === value,
    'Expected an object, or a function that returns one',
  ),
  steps: z.record(z.string(), z.string().nullable()).refine(...notEmpty),
  inputs: z
    .record(
      z.string(),
      closed({
        args: func,
        outcome: z.enum(['completed', 'compensated', 'needs-attention', 'failed']).optional(),
      }),
    )
    .refine(...notEmpty),
  outcome: func,
  postgres: z.boolean().optional(),
  setup: func.optional(),
  effects: func,
  events: func.optional(),
  parked: func.optional(),
  atRest: func.optional(),
  faults: switches(FAULT_KINDS),
  checks: switches(INVARIANTS),
  patienceMs: z.number().positive().optional(),
} satisfies Record<keyof Suite, z.ZodType>);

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
export async function loadSuite(given: string): Promise<LoadedSuite> {
  const { name, source, file } = locate(given);
  const definition = await importSuite(file).catch((cause: unknown) => {
    throw new UsageError(`${source} could not be loaded`, { cause });
  });
  if (!definition)
    throw new UsageError(`${source} has no default export. Use: export default defineSuite({ ... })`);
  const { error } = suiteSchema.safeParse(definition);
  if (error) throw new UsageError(`${source} is not a valid suite:\n${z.prettifyError(error)}`);

  const path = definition.workflowsPath;
  const workflowsPath = typeof path === 'string' ? resolve(dirname(file), path) : fileURLToPath(path);
  if (!existsSync(workflowsPath))
    throw new UsageError(`${source}: workflowsPath: there is no ${workflowsPath}`);

  const invariants = INVARIANTS.filter(
    ({ name, optIn, needs }) =>
      (definition.checks?.[name] ?? !optIn) && (!needs || definition[needs] !== undefined),
  );
  return { name, source, file, workflowsPath, definition, invariants };
}
