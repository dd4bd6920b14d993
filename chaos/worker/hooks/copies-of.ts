import { createRequire } from 'node:module';

/** The suite may bring its own copy of a package, beside ours. */
export function copiesOf<Package>(name: string, suiteFile: string): Set<Package> {
  const copies = new Set<Package>();
  for (const from of [import.meta.url, suiteFile]) {
    try {
      copies.add(createRequire(from)(name) as Package);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    }
  }
  return copies;
}
