// The environment variables that a project reads, and the values that its own files suggest for them.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { parse } from 'dotenv';
import { isLoopback } from '../network/address.js';
import { composeSettings } from './compose.js';
import { readText } from './package.js';
import { prismaSchema } from './prisma.js';
import type { Project } from './project.js';
import { filesIn, foldersUp } from './repository-files.js';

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

const SAMPLE = /(^|[._-])(example|sample|template|dist)\b/;

/** The samples are the workspace's, and then those of the project's container, and then its own. */
export function envFiles(): Record<'samples' | 'own', Record<string, string>> {
  const read = (files: string[]): Record<string, string> =>
    parse(files.filter(existsSync).map(readText).join('\n'));
  const [own, ...above] = foldersUp().map((folder) => filesIn(folder, '{.env,env,*.env}*'));
  const { files, env } = composeSettings();
  const samplesIn = (all: string[]): Record<string, string> =>
    read(all.filter((file) => SAMPLE.test(basename(file))));
  return {
    samples: { ...samplesIn([...above.reverse().flat(), ...files]), ...env, ...samplesIn(own!) },
    own: read(['.env']),
  };
}

export function variablesOf({ code }: Project): Variable[] {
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
  const prisma = /\bPrismaClient\b/.test(code) ? prismaSchema() : undefined;
  const fallback = prisma?.provider === 'sqlite' ? 'file:prisma/dev.db' : `${prisma?.provider}://`;
  return [...known, ...(prisma?.variables ?? []).map((name) => ({ name, fallback }))];
}

const PLACEHOLDERS: [RegExp, string][] = [
  [/TEMPORAL.*(HOST|ADDRESS|URL|ENDPOINT)$/, 'temporal.invalid:7233'],
  [/NAMESPACE$/, 'default'],
  [/(URL|URI|ENDPOINT|ORIGIN)$/, 'https://service.invalid'],
  [/PORT$/, '0'],
  [/REDIS.*USER(NAME)?$/, 'default'],
  [/^STRIPE.*KEY$/, 'sk_test_example'],
];

/** Values for the unset variables that an error names. */
export function valuesFor(
  error: string,
  project: Project,
  set: Record<string, string> = {},
): Record<string, string> {
  const unset = (name: string): boolean => !set[name] && !process.env[name];
  const variables = variablesOf(project).filter(({ name, own }) => unset(name) && !own);
  const named = (error.match(/\b[A-Z][A-Z\d]*(_[A-Z\d]+)+\b/g) ?? []).filter(
    (name) => unset(name) && new RegExp(`\\b${name}\\b`).test(project.code),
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

/** A host of its own for each unset variable that would hold a URL, so that a call shows which of them are needed. */
export function urlsFor(project: Project, set: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(
    variablesOf(project).flatMap(({ name, sample = '', fallback, own }) => {
      const isUrl = /^https?:/.test(sample) || /(URL|URI|ENDPOINT|ORIGIN)$/.test(name);
      if (!isUrl || set[name] || own || process.env[name] || /TEMPORAL/.test(name)) return [];
      // With a real host for a fallback, it has a stand-in already.
      if (fallback && !isLoopback(URL.parse(fallback)?.hostname ?? 'localhost')) return [];
      const path = URL.parse(fallback ?? sample)?.pathname.replace(/\/$/, '') ?? '';
      return [[name, `https://${name.toLowerCase().replaceAll('_', '-')}.invalid${path}`]];
    }),
  );
}
