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
  ...(['postgres', 'mysql', 'sqlite', 'redis', 'migrations', 'prepare', 'seeds'] as const),
  ...(['webServer', 'env', 'hosts', 'standIns'] as const),
] satisfies (keyof Services)[];

export interface EarlierSuite {
  file: string;
  workflow: string;
  services: Services;
  /** The code of its arguments. */
  input?: string;
}

/** Only an input of the form that init writes can be run apart from its file. */
function inputIn(file: string): string | undefined {
  const source = ts.createSourceFile(file, readText(file), ts.ScriptTarget.Latest, true);
  const given = descendants(source, ts.isPropertyAssignment).find(({ name }) => name.getText() === 'input');
  return /^\(?(?:trial)?\)? => (\[.*\])$/s.exec(given?.initializer.getText() ?? '')?.[1];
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
  return { file, workflow: definition.workflow, services, input: inputIn(file) };
}

/** Returns its new name, which no run takes for a suite's. */
export function setAside(file: string): string {
  let number = 1;
  while (existsSync(`${file}.${number}.old`)) number++;
  renameSync(file, `${file}.${number}.old`);
  return `${file}.${number}.old`;
}
