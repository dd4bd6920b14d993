import { dirname, join, relative } from 'node:path';
import { shellWord } from '../core/printable.js';
import { manifestIn, readText } from './package.js';
import { filesIn, nearestFiles } from './repository-files.js';

export interface PrismaSchema {
  file: string;
  /** As Prisma names it, such as `postgresql`. */
  provider: string;
  /** Those that hold the database's URL. */
  variables: string[];
  /** The folder that Prisma's command is run in, and the code of its settings there. */
  folder: string;
  config: string;
}

export function prismaSchema(): PrismaSchema | undefined {
  const [file] = nearestFiles('**/*.prisma').filter((each) => /^datasource /m.test(readText(each)));
  if (!file) return undefined;
  const source = /^datasource [^}]*/m.exec(readText(file))![0];
  let folder = dirname(file);
  while (
    filesIn(folder, 'package.json').length === 0 &&
    relative('', folder) !== '' &&
    !folder.endsWith('..')
  )
    folder = dirname(folder);
  const config = filesIn(folder, 'prisma.config.*').map(readText).join('\n');
  return {
    ...{ file, folder, config },
    provider: /provider\s*=\s*"(\w+)"/.exec(source)?.[1] ?? '',
    variables: [
      ...(source + config).matchAll(/\burl\s*[=:]\s*(?:process\.)?env\W+(\w+)|directUrl\W+env\W+(\w+)/g),
    ].map(([, url, direct]) => (url ?? direct)!),
  };
}

/** Prisma would otherwise ask for its newest version, and rewrite the project's client. */
const QUIET = 'CHECKPOINT_DISABLE=1 PRISMA_MIGRATE_SKIP_GENERATE=1';

const command = ({ folder }: PrismaSchema, rest: string): string =>
  `${folder === '.' ? '' : `cd ${shellWord(folder)} && `}${QUIET} npx --no prisma ${rest}`;

/** For a schema that has no migrations. */
export function prismaPush(schema: PrismaSchema): string {
  const path = relative(schema.folder, schema.file);
  const isKnown = path === join('prisma', 'schema.prisma') || /\bschema\s*:/.test(schema.config);
  return command(schema, `db push${isKnown ? '' : ` --schema ${shellWord(path)}`}`);
}

export function prismaSeed(schema: PrismaSchema): string[] {
  const hasSeed = manifestIn(schema.folder).prisma?.seed ?? /\bseed\s*:/.test(schema.config);
  return hasSeed ? [command(schema, 'db seed')] : [];
}
