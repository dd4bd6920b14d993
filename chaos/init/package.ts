// A project's package.json, and the package manager that goes with it.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { detect, type DetectResult } from 'package-manager-detector';
import { UsageError } from '../core/errors.js';

type Entries = Record<string, string>;

export interface Manifest {
  scripts?: Entries;
  dependencies?: Entries;
  devDependencies?: Entries;
  peerDependencies?: Entries;
  prisma?: { seed?: string };
}

/** Without the byte order mark that some editors write. */
export const readText = (file: string): string => new TextDecoder().decode(readFileSync(file));

/** Empty if there is none. */
export function manifestIn(folder: string): Manifest {
  const file = resolve(folder, 'package.json');
  try {
    return existsSync(file) ? (JSON.parse(readText(file)) as Manifest) : {};
  } catch (cause) {
    throw new UsageError(`${join(folder, 'package.json')} is not valid JSON`, { cause });
  }
}

export async function packageManager(): Promise<DetectResult> {
  return (
    (await detect({
      packageJsonParser: (_, file) => JSON.parse(readText(file)) as Record<string, unknown>,
    })) ?? { name: 'npm', agent: 'npm' }
  );
}

/** Where the code in a folder finds an installed package. */
export function installedFolder(name: string, from: string): string | undefined {
  return createRequire(resolve(from, 'index.js'))
    .resolve.paths(name)
    ?.map((folder) => join(folder, name))
    .find((folder) => existsSync(folder));
}

/** It does not if the command was installed globally. */
export const projectHasHarness = (): boolean => installedFolder('saga-chaos', '.') !== undefined;
