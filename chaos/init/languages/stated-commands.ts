// The commands by which a project says how it is run: in its Procfile, Dockerfiles, Compose files, Makefile and scripts.
import { posix } from 'node:path';
import { DockerfileParser } from 'dockerfile-ast';
import { parse as parseShell } from 'shell-quote';
import { parseJson } from '../../core/parse-json.js';
import { shellWord } from '../../core/printable.js';
import { composeServices } from '../compose.js';
import { projectFiles, unlessBroken } from './project-files.js';

export interface StatedCommand {
  /** That of its process, service or target. */
  name: string;
  words: string[];
  env: Record<string, string>;
  /** It is meant to keep running. */
  isService: boolean;
}

type Given = string | string[] | undefined;

interface Stage {
  file: string;
  name?: string;
  entrypoint?: Given;
  command?: Given;
  builds: string[];
}

const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

/** `$PORT` stays a variable, since the harness chooses that. */
export const commandLine = (words: string[]): string =>
  words
    .map((word) =>
      word
        .split('$PORT')
        .map((each) => each && shellWord(each))
        .join('"$PORT"'),
    )
    .join(' ');

/** A variable gives way to its default. Any other is not known, and keeps its `$`. */
function expand(variable: string): string {
  const [, name, fallback] = /^(\w+):?-(.*)$/.exec(variable) ?? [];
  return (name ?? variable) === 'PORT' ? '$PORT' : (fallback ?? `$${variable}`);
}

/** The simple commands of a line of shell, or of a list of words. */
function commandsIn(given: Given): Pick<StatedCommand, 'words' | 'env'>[] {
  const lists: string[][] = [Array.isArray(given) ? given.map(String) : []];
  for (const token of typeof given === 'string'
    ? (unlessBroken(() => parseShell(given, expand)) ?? [])
    : []) {
    if (typeof token === 'string') lists.at(-1)!.push(token);
    else if ('pattern' in token) lists.at(-1)!.push(token.pattern);
    else lists.push([]);
  }
  return lists.flatMap((list) => {
    const start = list.findIndex((word) => !ASSIGNMENT.test(word) && !/^(exec|--.*)$/.test(word));
    const words = start < 0 ? [] : list.slice(start);
    if (/(^|\/)(ba)?sh$/.test(words[0] ?? '') && /^-\w*c$/.test(words[1] ?? ''))
      return scriptCommands(words[2]);
    return words.length > 0 ? { words, env: assignments(list.slice(0, start)) } : [];
  });
}

const scriptCommands = (text = ''): ReturnType<typeof commandsIn> =>
  text.replaceAll('\\\n', ' ').split('\n').flatMap(commandsIn);

const assignments = (words: string[]): Record<string, string> =>
  Object.fromEntries(
    words.flatMap((word) => {
      const [, name, value] = ASSIGNMENT.exec(word) ?? [];
      return name ? [[name, value!]] : [];
    }),
  );

function stagesOf(file: string, text: string): Stage[] {
  const stages: Stage[] = [];
  for (const instruction of DockerfileParser.parse(text).getInstructions()) {
    const [keyword, stage] = [instruction.getKeyword(), stages.at(-1)];
    const content = (instruction.getArgumentsContent() ?? '').replace(/\\\r?\n/g, ' ');
    const list = parseJson(content);
    const given = Array.isArray(list) ? list.map(String) : content;
    if (keyword === 'FROM') stages.push({ file, name: content.split(/\s+/)[2], builds: [] });
    else if (stage && keyword === 'ENTRYPOINT') stage.entrypoint = given;
    else if (stage && keyword === 'CMD') stage.command = given;
    else if (stage && keyword === 'RUN') stage.builds.push(content);
  }
  return stages;
}

/** A container's command is the arguments of its entry point, or else what a script there goes on to run. */
function containerCommands(entrypoint: Given, command: Given): ReturnType<typeof commandsIn> {
  const [entry, own] = [commandsIn(entrypoint), commandsIn(command)];
  if (entry.length !== 1 || own.length !== 1) return [...entry, ...own];
  return [...commandsIn([...entry[0]!.words, ...own[0]!.words]), ...own];
}

function composeCommands(stages: Stage[]): StatedCommand[] {
  return composeServices().flatMap(({ name, folder, build, entrypoint, command, environment }) => {
    const file = build && posix.join(folder, build.context, build.dockerfile ?? 'Dockerfile');
    const stage = stages.findLast((each) => each.file === file && each.name === (build?.target ?? each.name));
    return containerCommands(entrypoint ?? stage?.entrypoint, command ?? stage?.command).map((each) => ({
      ...{ name, words: each.words, isService: true },
      env: { ...assignments(environment), ...each.env },
    }));
  });
}

/** Make is not asked, since even its dry run executes some lines. */
function makeCommands(text: string): StatedCommand[] {
  const variables = new Map(
    [...text.matchAll(/^(\w+)\s*[:?]?=\s*(.*)$/gm)].map(([, name, value]) => [name, value!]),
  );
  return [...text.matchAll(/^([\w./-]+):(?!=).*\n((?:\t.*\n?)+)/gm)].flatMap(([, name, recipe]) => {
    const lines = recipe!
      .replace(/^\t[@+-]*/gm, '')
      .replace(/\$[({](\w+)[)}]/g, (_, variable: string) => variables.get(variable) ?? `$${variable}`)
      .replaceAll('$$', '$');
    return scriptCommands(lines).map((each) => ({ ...each, name: name!, isService: false }));
  });
}

/** The plainest first: a Compose file often adds to an image's command what only a deployment needs. */
export function statedCommands(): StatedCommand[] {
  const named = (name: string, isService: boolean, all: ReturnType<typeof commandsIn>): StatedCommand[] =>
    all.map((each) => ({ ...each, name, isService }));
  const stages = projectFiles('**/{Dockerfile*,*.Dockerfile,Containerfile}').flatMap((each) =>
    stagesOf(...each),
  );
  return [
    ...projectFiles('Procfile*').flatMap(([, text]) =>
      [...text.matchAll(/^([\w-]+):(.*)$/gm)].flatMap(([, name, line]) =>
        named(name!, true, commandsIn(line)),
      ),
    ),
    ...stages.flatMap(({ file, name = file, entrypoint, command, builds }) => [
      ...named(name, true, containerCommands(entrypoint, command)),
      ...named(name, false, builds.flatMap(commandsIn)),
    ]),
    ...composeCommands(stages),
    ...projectFiles('{Makefile,makefile}').flatMap(([, text]) => makeCommands(text)),
    ...projectFiles('{.,*}/*.sh').flatMap(([file, text]) => named(file, false, scriptCommands(text))),
  ];
}
