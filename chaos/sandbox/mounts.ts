// Shows a process the harness's copy of a file, at the path of the user's own. SQLite makes and removes further files
// beside a database, so it is the whole folder that is replaced, and all else in it is then mounted back.
import { existsSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';

/** Holds the `Mounts` as JSON, so that they hold for each process that gets the suite's variables. */
export const MOUNTS_VARIABLE = 'SAGA_CHAOS_MOUNTS';

/** Holds a `Tree` as JSON. A process in a sandbox sees that whole folder replaced. */
export const TREE_VARIABLE = 'SAGA_CHAOS_TREE';

type Tree = Pick<ReplacedFolder, 'real' | 'shown'>;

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

function replacing({ real, shown, hidden }: ReplacedFolder, tree?: Tree): string[] {
  const inTree = tree && relative(tree.real, real);
  const source = inTree === undefined || inTree.startsWith('..') ? real : join(tree!.shown, inTree);
  const all = existsSync(source) ? readdirSync(source, { withFileTypes: true }) : [];
  const others = all.filter(({ name }) => !hidden.includes(name));
  const there = new Set(readdirSync(shown));
  // A mount would follow a link, which may lead to what is hidden.
  for (const { name } of others.filter((each) => each.isSymbolicLink() && !there.has(each.name)))
    symlinkSync(readlinkSync(join(source, name)), join(shown, name));
  const kept = others.flatMap((each) => (each.isSymbolicLink() ? [] : each.name));
  return [
    '--bind',
    shown,
    real,
    ...kept.flatMap((name) => ['--dev-bind-try', join(source, name), join(real, name)]),
  ];
}

const treeIn = (env: NodeJS.ProcessEnv): Tree | undefined =>
  (JSON.parse(env[TREE_VARIABLE] ?? 'null') as Tree | undefined) ?? undefined;

/** Bubblewrap's arguments for all that these variables ask for. */
export function mountArguments(env: NodeJS.ProcessEnv): string[] {
  const tree = treeIn(env);
  return [...(tree ? ['--bind', tree.shown, tree.real] : []), ...(mountsFor(env)?.args ?? [])];
}

/** Gives nothing if these variables ask for no mounts. `args` are Bubblewrap's, and come after the root's own mount. */
export function mountsFor(env: NodeJS.ProcessEnv): { bubblewrap: string; args: string[] } | undefined {
  const given = env[MOUNTS_VARIABLE];
  if (!given) return undefined;
  const { bubblewrap, folders } = JSON.parse(given) as Mounts;
  // A folder comes after those that it lies in.
  const inOrder = folders.sort((a, b) => a.real.length - b.real.length);
  return { bubblewrap, args: inOrder.flatMap((folder) => replacing(folder, treeIn(env))) };
}
