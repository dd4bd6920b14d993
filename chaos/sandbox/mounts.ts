// Shows a process the harness's copy of a file, at the path of the user's own. SQLite makes and removes further files
// beside a database, so it is the whole folder that is replaced, and all else in it is then mounted back.
import { readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';

/** Holds the `Mounts` as JSON, so that they hold for each process that gets the suite's variables. */
export const MOUNTS_VARIABLE = 'SAGA_CHAOS_MOUNTS';

export interface ReplacedFolder {
  /** The user's. */
  real: string;
  /** What is seen in its place. */
  shown: string;
  /** The names in it that are not mounted back. */
  hidden: string[];
}

export interface Mounts {
  bubblewrap: string;
  folders: ReplacedFolder[];
}

function replacing({ real, shown, hidden }: ReplacedFolder): string[] {
  const others = readdirSync(real, { withFileTypes: true }).filter(({ name }) => !hidden.includes(name));
  const there = new Set(readdirSync(shown));
  // A mount would follow a link, which may lead to what is hidden.
  for (const { name } of others.filter((each) => each.isSymbolicLink() && !there.has(each.name)))
    symlinkSync(readlinkSync(join(real, name)), join(shown, name));
  const kept = others.flatMap((each) => (each.isSymbolicLink() ? [] : join(real, each.name)));
  return ['--bind', shown, real, ...kept.flatMap((path) => ['--dev-bind-try', path, path])];
}

/** Gives nothing if these variables ask for no mounts. `args` are Bubblewrap's, and come after the root's own mount. */
export function mountsFor(env: NodeJS.ProcessEnv): { bubblewrap: string; args: string[] } | undefined {
  const given = env[MOUNTS_VARIABLE];
  if (!given) return undefined;
  const { bubblewrap, folders } = JSON.parse(given) as Mounts;
  // A folder comes after those that it lies in.
  const inOrder = folders.sort((a, b) => a.real.length - b.real.length);
  return { bubblewrap, args: inOrder.flatMap(replacing) };
}
