// The environment variables that a project reads, and the values that its own files suggest for them.
import { parse } from 'dotenv';
import { globSync } from 'tinyglobby';
import { readText } from './package.js';
import type { Project } from './project.js';

export interface Variable {
  name: string;
  /** From the sample environment, such as `.env.example`. */
  sample?: string;
  /** What the code takes when it is not set. */
  fallback?: string;
  /** From `.env`. It may be a secret, so it is never written into a suite. */
  own?: string;
}

const READ =
  /(?:process\.env(?:\.|\[['"])(\w+)(?:['"]\])?|\.get(?:OrThrow)?(?:<\w+>)?\(\s*['"]([A-Z][A-Z\d]*_\w+)['"]\)?)(?:\s*(?:\|\||\?\?|,)\s*['"`]([^'"`]*))?/g;
const DESTRUCTURED = /\{([\w\s,=:'"/.-]*)\}\s*=\s*process\.env\b/g;

const texts = (pattern: string): string[] =>
  globSync(pattern, { ignore: ['**/node_modules/**'] })
    .sort()
    .map(readText);

export function envFiles(): Record<'samples' | 'own', Record<string, string>> {
  const read = (pattern: string): Record<string, string> => parse(texts(pattern)[0] ?? '');
  return { samples: read('.env{.,_,-}{example,sample,template}'), own: read('.env') };
}

export function variablesOf(project: Project): Variable[] {
  const code = project
    .filesWith(/./)
    .map((file) => project.texts.get(file))
    .join('\n');
  const { samples, own } = envFiles();
  const reads = [...code.matchAll(READ)].map(([, plain, nest, fallback]) => ({
    name: (plain ?? nest)!,
    fallback,
  }));
  const words = new Set(code.match(/\w+/g));
  const names = [
    ...reads.map(({ name }) => name),
    ...[...code.matchAll(DESTRUCTURED)].flatMap(([, list]) => list!.match(/\b[A-Z][A-Z\d_]+\b/g) ?? []),
    // A schema that is given all of `process.env` names them too.
    ...Object.keys({ ...samples, ...own }).filter((name) => words.has(name)),
  ];
  const known = [...new Set(names)].map((name) => ({
    name,
    sample: samples[name] || undefined,
    fallback: reads.find((read) => read.name === name && read.fallback)?.fallback,
    own: own[name],
  }));
  const prisma = texts('**/*.prisma').flatMap((text) =>
    [...text.matchAll(/^\s*(?:url|directUrl)\s*=\s*env\("(\w+)"\)/gm)].map(([, name]) => ({
      name: name!,
      fallback: /"postgres(ql)?"/.test(text) ? 'postgres://' : undefined,
    })),
  );
  return [...known, ...prisma];
}

const PLACEHOLDERS: [RegExp, string][] = [
  [/^TEMPORAL.*(HOST|ADDRESS|URL|ENDPOINT)$/, 'temporal.invalid:7233'],
  [/NAMESPACE$/, 'default'],
  [/(URL|URI|ENDPOINT|ORIGIN)$/, 'https://service.invalid'],
  [/PORT$/, '0'],
  [/^STRIPE.*KEY$/, 'sk_test_example'],
];

/** Values for the unset variables that an error names. */
export function valuesFor(
  error: string,
  project: Project,
  set: Record<string, string> = {},
): Record<string, string> {
  const unset = (name: string): boolean => !(name in set) && !process.env[name];
  const variables = variablesOf(project).filter(({ name, own }) => unset(name) && !own);
  const named = (error.match(/\b[A-Z][A-Z\d]*(_[A-Z\d]+)+\b/g) ?? []).filter(
    (name) => unset(name) && project.filesWith(new RegExp(`\\b${name}\\b`)).length > 0,
  );
  // A client library's complaint, such as "apiKey is required", names none.
  const secrets = /key|token|secret|credential|required/i.test(error)
    ? variables.filter(
        ({ name, fallback }) => !fallback && /^(?!TEMPORAL).*(KEY|TOKEN|SECRET|URL)$/.test(name),
      )
    : [];
  const wanted = named.length > 0 ? named : secrets.map(({ name }) => name);
  return Object.fromEntries(
    wanted.map((name) => {
      const { sample } = variables.find((each) => each.name === name) ?? {};
      // A sample's address may be that of a server of the user's own.
      const usable = sample && !/localhost|127\.0\.0\.1|PORT$/.test(`${sample} ${name}`) ? sample : undefined;
      return [name, usable ?? PLACEHOLDERS.find(([pattern]) => pattern.test(name))?.[1] ?? 'example'];
    }),
  );
}
