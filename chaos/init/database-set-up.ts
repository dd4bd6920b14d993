// How a project gives an empty database its tables and its first rows.
import { statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { escapePath } from 'tinyglobby';
import { groupBy } from '../core/group-by.js';
import { shellWord } from '../core/printable.js';
import { unique } from '../core/unique.js';
import type { Suite } from '../suite/suite.js';
import { composeStores } from './compose.js';
import { linkedPackages } from './libraries.js';
import { manifestIn, readText } from './package.js';
import { prismaPush, prismaSchema, prismaSeed } from './prisma.js';
import { filesIn, foldersUp } from './repository-files.js';

/** The layouts of the usual tools. Each is a folder, and the files in it that go forward, in their order. */
const LAYOUTS: [folder: string, ...files: string[]][] = [
  ['**/drizzle', '*.sql'],
  ['**/migrations', '*/migration.sql'],
  ['**/migration{,s}', '*.up.sql'],
  ['**/migration{,s}', 'V*__*.sql', 'R__*.sql'],
  ['**/migrations', '*.sql'],
  ['**', 'schema.sql'],
  ['**', 'init*.sql'],
  ['{db,sql,database}', '**/*.sql'],
];
const SEEDS = ['**/seed*.sql', '**/seeds/*.sql'];
const MIGRATE_SCRIPT =
  /^((db|knex|typeorm):)?(migrate(:(up|latest|run))?|migrations?:(run|up))$|^db:(push|setup|init)$/;
const SEED_SCRIPT = /^((db|knex|prisma):)?seed(:run)?$/;
/** These connect from outside Node, where only a sandbox can keep them from the user's own database. */
const NATIVE = /docker|psql|mysql|ssh|kubectl|supabase|dbmate|flyway|\.sh\b|prisma (migrate|db push)/;
const TABLE = /create table (?:if not exists )?(?:\S+\.)?\W?(\w+)/gi;

export const oneOrMore = <T>(all: T[]): T | T[] | undefined => (all.length > 1 ? all : all[0]);

const globIn = (folder: string, files: string): string =>
  join(folder.replace(/(?<=^(\.\.\/)*)(?!\.\.).+/, escapePath), files);

/** Each set of SQL files below a folder that may be a schema, as globs. A folder's first layout that fits is its own. */
function schemasIn(top: string): string[][] {
  const found = new Map<string, string[]>();
  for (const [folders, ...files] of LAYOUTS) {
    const depth = files[0]!.startsWith('*/') ? 2 : 1;
    const matches = filesIn(top, `${folders}/${files[0]}`).filter((file) => !/seed/i.test(basename(file)));
    const byFolder = groupBy(matches, (file) => join(file, '../'.repeat(depth), '.'));
    for (const folder of byFolder.keys()) {
      const present = files.filter((each) => filesIn(folder, each).length > 0);
      const globs = present.map((each) => globIn(folder, each.replace('**/', '')));
      if (!found.has(folder)) found.set(folder, globs);
    }
  }
  return [...found.values()];
}

/** What the database's container runs when it first starts. */
function composeSchemas(): string[][] {
  return composeStores().map(({ scripts }) =>
    scripts
      .flatMap((path) =>
        statSync(path, { throwIfNoEntry: false })?.isDirectory()
          ? globIn(path, '*.sql')
          : globIn(dirname(path), escapePath(basename(path))),
      )
      .filter((glob) => glob.endsWith('.sql') && filesIn('.', glob).length > 0),
  );
}

function tablesIn(globs: string[]): string[] {
  const sql = filesIn('.', globs).map(readText).join('\n');
  return unique([...sql.matchAll(TABLE)].map(([, name]) => name!.toLowerCase()));
}

/** Those of the container's scripts that come before any schema, such as for roles and extensions. */
function preliminaries(schema: string[]): string[] {
  const own = filesIn('.', schema);
  const isFirst = (glob: string): boolean =>
    tablesIn([glob]).length === 0 &&
    filesIn('.', glob).every((file) => !own.includes(file) && !/seed/i.test(file));
  return (
    composeSchemas()
      .find((globs) => globs.length > 0)
      ?.filter(isFirst) ?? []
  );
}

/** A repository may have several databases. The project's is the one with the most tables that its code names. */
function schemaFor(code: string): string[] {
  const words = new Set(code.toLowerCase().match(/\w+/g));
  const fit = (globs: string[]): number => tablesIn(globs).filter((name) => words.has(name)).length;
  const best = (schemas: string[][], least: number): string[] | undefined =>
    schemas
      .map((globs) => ({ globs, fit: fit(globs) }))
      .filter((each) => each.fit >= least)
      .sort((a, b) => b.fit - a.fit)[0]?.globs;
  return best(schemasIn('.'), 0) ?? best([...schemasIn(foldersUp().at(-1)!), ...composeSchemas()], 1) ?? [];
}

/** The first such script of the project's package, of one that it depends on, or of its workspace. */
function script(name: RegExp, isConfined: boolean): string[] {
  const folders = ['.', ...linkedPackages().reverse(), ...foldersUp()].map((folder) => relative('', folder));
  return folders
    .flatMap((folder) =>
      Object.entries(manifestIn(folder).scripts ?? {})
        .filter(([each, command]) => name.test(each) && (isConfined || !NATIVE.test(command)))
        .map(([each]) => `${folder && `cd ${shellWord(folder)} && `}npm run ${shellWord(each)}`),
    )
    .slice(0, 1);
}

/** SQL files if it has them, and otherwise its own commands. `code` is all of the project's. */
export function databaseSetUp(
  code: string,
  isConfined: boolean,
): Pick<Suite, 'migrations' | 'prepare' | 'seeds'> {
  const prisma = /\bPrismaClient\b/.test(code) ? prismaSchema() : undefined;
  const migrations = prisma
    ? [globIn(dirname(prisma.file), 'migrations/*/migration.sql')].filter((glob) => filesIn('.', glob)[0])
    : schemaFor(code);
  const pushed = prisma && isConfined ? [prismaPush(prisma)] : script(MIGRATE_SCRIPT, isConfined);

  const isSchema = (file: string): boolean =>
    migrations.length > 0 && filesIn('.', migrations).includes(file);
  const seeds = SEEDS.find((pattern) => filesIn('.', pattern).some((file) => !isSchema(file)));
  const seeding = seeds ? [] : [...script(SEED_SCRIPT, isConfined), ...(prisma ? prismaSeed(prisma) : [])];
  return {
    migrations: oneOrMore([...preliminaries(migrations), ...migrations]),
    prepare: oneOrMore([...(migrations.length > 0 ? [] : pushed), ...seeding.slice(0, 1)]),
    seeds,
  };
}
