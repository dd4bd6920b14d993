import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { exportedNames } from '../suite/exported-names.js';
import { findModule, pathAliases } from '../suite/find-module.js';

export interface Discovery {
  workflowsFile: string;
  workflow: string;
  /** The text of its parameter list. */
  parameters: string;
  otherWorkflows: string[];
  activitiesFile?: string;
  /** The export that builds the activities, if they are not exported one by one. */
  factory?: { name: string; parameters: string };
  activities: string[];
}

const SKIPPED = [
  '**/{node_modules,dist,lib,build,coverage,test,tests,__tests__,mocha}/**',
  '**/*.{d,test,spec,suite}.*',
];

const read = (file: string): string => readFileSync(file, 'utf8');

function parametersOf(name: string, source: string): string {
  const declaration = new RegExp(
    `(?:function ${name.replaceAll('$', '\\$')}|const ${name.replaceAll('$', '\\$')} = (?:async )?)\\s*\\(([^)]*)\\)`,
  );
  return declaration.exec(source)?.[1]?.replace(/\s+/g, ' ').trim() ?? '';
}

/** The activities that a workflow file takes from its proxies, by destructuring or as methods. */
function proxiedNames(source: string): string[] {
  return [...source.matchAll(/const (\{[^}]*\}|\w+)\s*=\s*(?:\w+\.)?proxy(?:Local)?Activities/g)].flatMap(
    ([, target]) =>
      target!.startsWith('{')
        ? target!
            .slice(1)
            .split(',')
            .flatMap((item) => /\w+/.exec(item)?.[0] ?? [])
        : [...source.matchAll(new RegExp(`\\b${target}\\.(\\w+)\\(`, 'g'))].map(([, name]) => name!),
  );
}

function findActivities(workflowsFile: string, files: string[]): string | undefined {
  const aliases = pathAliases(workflowsFile) ?? (() => []);
  const imported = [...read(workflowsFile).matchAll(/from ['"]([^'"]*activit[^'"]*)['"]/gi)].flatMap(
    ([, specifier]) =>
      specifier!.startsWith('.') ? resolve(dirname(workflowsFile), specifier!) : aliases(specifier!),
  );
  return (
    imported.map(findModule).find(Boolean) ?? files.find((file) => /activities(\/index)?\.\w+$/.test(file))
  );
}

/** Reads a project's source for its most saga-like workflow. It runs none of the code, so all of this is a guess. */
export function discover(folder: string): Discovery | undefined {
  const files = globSync('**/*.{ts,mts,cts,js,mjs,cjs}', {
    cwd: folder,
    absolute: true,
    ignore: SKIPPED,
  }).sort();
  const sagaLike = (file: string): number => read(file).match(/compensat|rollback|undo|saga/gi)?.length ?? 0;
  const [workflowsFile] = files
    .filter((file) => /proxy(Local)?Activities/.test(read(file)) && exportedNames(read(file)).length > 0)
    .sort((a, b) => sagaLike(b) - sagaLike(a));
  if (!workflowsFile) return undefined;

  const source = read(workflowsFile);
  const exported = exportedNames(source);
  const functions = exported.filter((name) =>
    new RegExp(`async function ${name}\\b|\\b${name} = async`).test(source),
  );
  const [workflow, ...otherWorkflows] = functions.length > 0 ? functions : exported;

  const activitiesFile = findActivities(workflowsFile, files);
  const activitiesSource = activitiesFile ? read(activitiesFile) : '';
  const offered = exportedNames(activitiesSource);
  const factory = offered.find((name) => /^(create|make|build)\w*Activities$/.test(name));
  const proxied = proxiedNames(source);
  return {
    workflowsFile,
    workflow: workflow!,
    otherWorkflows,
    activitiesFile,
    parameters: parametersOf(workflow!, source),
    factory:
      factory === undefined
        ? undefined
        : { name: factory, parameters: parametersOf(factory, activitiesSource) },
    activities: [...new Set(proxied.length > 0 || factory ? proxied : offered)],
  };
}
