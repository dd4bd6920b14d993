// What `init --again` keeps of a suite: the lines with which its user has got the saga to run.
import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, renameSync, rmSync } from 'node:fs';
import { extname } from 'node:path';
import ts from 'typescript';
import { explain, UsageError } from '../core/errors.js';
import { loadSuite } from '../run/load-suite.js';
import type { Suite } from '../suite/suite.js';
import { oneOrMore } from './database-set-up.js';
import { readText } from './package.js';
import { descendants } from './project.js';
import { buildCommands } from './scripts.js';
import type { Services } from './services.js';

const KEPT = [
  ...(['postgres', 'mysql', 'sqlite', 'json', 'redis', 'migrations', 'prepare', 'seeds'] as const),
  ...(['webServer', 'env', 'hosts', 'standIns'] as const),
] satisfies (keyof Services)[];

const FUNCTIONS = ['interact', 'model'];

export interface KeptCode {
  /** The code of its arguments. */
  input?: string;
  /** By key, the text of those of its functions that steer the saga. */
  functions: Record<string, string>;
  /** What those use from the rest of its file. */
  statements: string[];
}

export interface EarlierSuite {
  file: string;
  workflow: string;
  services: Services;
  code: KeptCode;
}

const namesIn = (node: ts.Node): string[] => descendants(node, ts.isIdentifier).map(({ text }) => text);

function declaredBy(statement: ts.Statement): string[] {
  if (ts.isImportDeclaration(statement)) return statement.importClause ? namesIn(statement.importClause) : [];
  if (ts.isVariableStatement(statement))
    return statement.declarationList.declarations.flatMap(({ name }) => [name.getText(), ...namesIn(name)]);
  const name = ts.getNameOfDeclaration(statement as ts.DeclarationStatement);
  return name ? [name.getText()] : [];
}

function statementsFor(users: ts.Node[], source: ts.SourceFile): string[] {
  const needed = new Set(users);
  for (const node of needed) {
    const names = new Set(namesIn(node));
    for (const each of source.statements)
      if (declaredBy(each).some((name) => names.has(name))) needed.add(each);
  }
  return source.statements.flatMap((each) => (needed.has(each) ? each.getText() : []));
}

function codeIn(file: string): KeptCode {
  const source = ts.createSourceFile(file, readText(file), ts.ScriptTarget.Latest, true);
  const named = ({ name }: ts.ObjectLiteralElementLike): string => name?.getText() ?? '';
  const keys = descendants(source, ts.isObjectLiteralExpression)
    .map(({ properties }) => [...properties])
    .find((properties) => properties.map(named).includes('workflow'));
  const input = keys?.filter(ts.isPropertyAssignment).find((key) => named(key) === 'input');
  const functions = keys?.filter((key) => FUNCTIONS.includes(named(key))) ?? [];
  return {
    // Only an input of the form that init writes can be run apart from its file.
    input: /^\(?(?:trial)?\)? => (\[.*\])$/s.exec(input?.initializer.getText() ?? '')?.[1],
    functions: Object.fromEntries(functions.map((key) => [named(key), key.getText()])),
    statements: statementsFor(functions, source),
  };
}

/** A module is imported only once, and the new suite will have this one's name. */
async function definitionIn(file: string): Promise<Suite> {
  const copy = `.saga-chaos-draft-${randomUUID()}${extname(file)}`;
  copyFileSync(file, copy);
  try {
    return (await loadSuite(copy)).definition;
  } catch (error) {
    throw new UsageError(explain(error).replaceAll(copy, file));
  } finally {
    rmSync(copy);
  }
}

export async function earlierSuite(file: string): Promise<EarlierSuite> {
  const definition = await definitionIn(file);
  const kept = KEPT.flatMap((key) =>
    definition[key] === undefined ? [] : [[key, definition[key]] as const],
  );
  const services: Services = Object.fromEntries(kept);
  // Init adds the builds itself, and runs them only once.
  const builds = Object.values(await buildCommands()).flat();
  if (services.prepare)
    services.prepare = oneOrMore([services.prepare].flat().filter((command) => !builds.includes(command)));
  return { file, workflow: definition.workflow, services, code: codeIn(file) };
}

/** Returns its new name, which no run takes for a suite's. */
export function setAside(file: string): string {
  let number = 1;
  while (existsSync(`${file}.${number}.old`)) number++;
  renameSync(file, `${file}.${number}.old`);
  return `${file}.${number}.old`;
}
