// How a Python project's modules find each other, and how its programs are run.
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import which from 'which';
import { shellWord } from '../../core/printable.js';
import type { Code, Program, Source } from './language.js';
import { projectFiles, unlessBroken } from './project-files.js';
import { commandLine } from './stated-commands.js';
import { asCall, callsIn, childrenOf, inside, nameOf, part, type Node } from './syntax.js';

const INSTALLS: Record<string, string> = { uv: 'uv sync --locked', poetry: 'poetry install' };

const ownEnvironment = (): string | undefined =>
  ['.venv', 'venv'].find((folder) => existsSync(`${folder}/bin/python`));
const lockingTool = (): string | undefined =>
  Object.keys(INSTALLS).find((name) => existsSync(`${name}.lock`));

/** The command for a program that is installed with the project's dependencies, if it is there. */
function installed(name: string): string | undefined {
  const [own, tool] = [ownEnvironment(), lockingTool()];
  if (own) return existsSync(`${own}/bin/${name}`) ? `${own}/bin/${name}` : undefined;
  if (tool && which.sync(tool, { nothrow: true })) return `${tool} run ${name}`;
  return name !== 'python' && which.sync(name, { nothrow: true }) ? name : undefined;
}

const interpreter = (): string => installed('python') ?? 'python3';

/** The commands that give the interpreter the project's dependencies. */
export function installCommands(): string[] {
  const [own, tool] = [ownEnvironment(), lockingTool()];
  // Both tools install into a `.venv` that is already there.
  const makeOwn = own ? [`python3 -m venv ${own}`] : [];
  if (tool) return [...makeOwn, `pipx install ${tool}`, INSTALLS[tool]!];
  const isPackage = ['pyproject.toml', 'setup.py'].some((file) => existsSync(file));
  const wanted = existsSync('requirements.txt') ? '-r requirements.txt' : isPackage ? '-e .' : 'temporalio';
  return [...makeOwn, `${interpreter()} -m pip install ${wanted}`];
}

/** `from a import b` gives both `a` and `a.b`, since `b` may be a module. */
export function imports(root: Node): string[] {
  return inside(root, 'import_statement', 'import_from_statement').flatMap((statement) => {
    const names = statement.childrenForFieldName('name').map((each) => (part(each, 'name') ?? each).text);
    const from = part(statement, 'module_name')?.text;
    return from ? [from, ...names.map((name) => `${from.replace(/\w$/, '$&.')}${name}`)] : names;
  });
}

const stem = (path: string): string => path.replace(/(\/__init__)?\.py$/, '');
const isPackage = (folder: string, { sources }: Code): boolean =>
  sources.some(({ path }) => path === `${folder}/__init__.py`);

/** The file of a module, and the folder from which it has that name. */
function findModule(name: string, from: string, code: Code): { source: Source; base: string } | undefined {
  const dots = /^\.*/.exec(name)![0].length;
  const path = name.slice(dots).replaceAll('.', '/');
  const wanted = dots > 0 ? posix.join(from, '../'.repeat(dots - 1), path, '.').replace(/\/$/, '') : path;
  const alike = code.sources.filter((source) => source.path.includes(path));
  const found = alike.flatMap((source) => {
    const own = stem(source.path);
    if (own === wanted) return { source, base: '.' };
    const base = dots === 0 && own.endsWith(`/${wanted}`) && own.slice(0, -wanted.length - 1);
    // Or the project's own `core/logging.py` would be taken for the standard library's.
    return base && (base === from || path.includes('/') || !isPackage(base, code)) ? { source, base } : [];
  });
  return found.find(({ base }) => base === from) ?? found.sort((a, b) => a.base.length - b.base.length)[0];
}

export const uses = ({ imports, folder }: Source, code: Code): Source[] =>
  imports.flatMap((name) => findModule(name, folder, code)?.source ?? []);

/** The folder that a file's own imports expect on Python's path. */
function baseOf({ imports, folder }: Source, code: Code): string {
  const absolute = imports.filter((name) => !name.startsWith('.'));
  const bases = absolute.flatMap((name) => findModule(name, folder, code)?.base ?? []);
  let base = bases.find((each) => each === '.' || `${folder}/`.startsWith(`${each}/`));
  if (base || absolute.length === imports.length) return base ?? folder;
  for (base = posix.dirname(folder); isPackage(base, code);) base = posix.dirname(base);
  return base;
}

function runModule(source: Source, code: Code, command: (module: string) => string): Program {
  const base = baseOf(source, code);
  const module = stem(posix.relative(base, source.path)).replaceAll('/', '.');
  return {
    command: `${interpreter()} -m ${command(module.replace(/\.__main__$/, ''))}`,
    entries: [source],
    ...(base !== '.' && { env: { PYTHONPATH: base } }),
  };
}

function runFile(source: Source, code: Code): Program {
  return baseOf(source, code) === source.folder
    ? { command: `${interpreter()} ${shellWord(source.path)}`, entries: [source] }
    : runModule(source, code, shellWord);
}

const topLevel = ({ root }: Source, type: string): Node[] =>
  childrenOf(root, 'expression_statement').flatMap((statement) => childrenOf(statement, type));

function isProgram(source: Source): boolean {
  const tests = childrenOf(source.root, 'if_statement').map((each) => part(each, 'condition')!.text);
  const blocks = topLevel(source, 'call').some((call) => /^(run|serve_forever)$/.test(asCall(call).name));
  return blocks || source.path.endsWith('__main__.py') || tests.some((test) => test.includes('__main__'));
}

/** The name under which a file has an application that only a server runs. */
function applicationIn(source: Source): string | undefined {
  const makes = (node: Node): boolean =>
    callsIn(node).some(({ name }) => /^(FastAPI|Starlette|Litestar|Quart)$/.test(name));
  const factories = childrenOf(source.root, 'function_definition').filter(makes).map(nameOf);
  const isApplication = (assignment: Node): boolean =>
    makes(assignment) || callsIn(assignment).some(({ name }) => factories.includes(name));
  return topLevel(source, 'assignment').filter(isApplication).map(nameOf)[0];
}

const managers = ({ sources }: Code): Source[] =>
  sources.filter(({ path }) => posix.basename(path) === 'manage.py');
const djangoCommand = ({ path }: Source): string | undefined =>
  /(?:^|\/)management\/commands\/([a-z]\w*)\.py$/.exec(path)?.[1];

/** The modules of pyproject.toml's scripts, by their names. */
function scripts(): Record<string, string> {
  type Scripts = { scripts?: Record<string, unknown> };
  const [, text = ''] = projectFiles('pyproject.toml')[0] ?? [];
  const file: { project?: Scripts; tool?: { poetry?: Scripts } } = unlessBroken(() => parseToml(text)) ?? {};
  const all = Object.entries({ ...file.tool?.poetry?.scripts, ...file.project?.scripts });
  return Object.fromEntries(all.map(([name, entry]) => [name, String(entry)]));
}

export function programs(code: Code): Program[] {
  const [manager] = managers(code);
  const inFiles = code.sources.flatMap((source): Program | [] => {
    const [command, application] = [djangoCommand(source), applicationIn(source)];
    if (manager && command)
      return { command: `${runFile(manager, code).command} ${command}`, entries: [source] };
    if (isProgram(source)) return runFile(source, code);
    if (!application) return [];
    const serve = (module: string): string => `uvicorn ${shellWord(module)}:${application} --port "$PORT"`;
    return { ...runModule(source, code, serve), isService: true };
  });
  return [...Object.keys(scripts()).flatMap((name) => programOf([name], code) ?? []), ...inFiles];
}

export function programOf(words: string[], code: Code): Program | undefined {
  const [first = '', ...args] = words.filter((word) => word !== '--reload');
  const name = posix.basename(first);
  // As in `uv run --frozen python worker.py`.
  if (args[0] === 'run' && /^(uv|poetry|pdm|pipenv|hatch)$/.test(name))
    return programOf(args.slice(args.findIndex((word, index) => index > 0 && !word.startsWith('-'))), code);
  if (name.endsWith('.py')) return programOf(['python', first, ...args], code);

  // A container has the project in a folder of its own.
  const fileOf = (word: string): Source | undefined =>
    code.sources.find(({ path }) => `/${word}`.endsWith(`/${path}`)) ??
    code.sources.find(({ path }) => path.endsWith(`/${word}`));
  const entries = [scripts()[name] ?? [], args].flat().flatMap((word) => {
    const module = word.split(':')[0]!;
    return (
      fileOf(word) ??
      (findModule(`${module}.__main__`, '.', code) ?? findModule(module, '.', code))?.source ??
      code.sources.filter((source) => djangoCommand(source) === word)
    );
  });
  const program = /^python[\d.]*$/.test(name) ? interpreter() : installed(name);
  const local = args.map((word) => fileOf(word)?.path ?? word);
  return program ? { command: `${program} ${commandLine(local)}`.trim(), entries } : undefined;
}

export function migrations(code: Code): string[] {
  const alembic = projectFiles('**/alembic.ini').map(([path]) =>
    path === 'alembic.ini' ? '' : `-c ${shellWord(path)} `,
  );
  return [
    ...alembic.map((option) => `${interpreter()} -m alembic ${option}upgrade head`),
    ...managers(code).map((manager) => `${runFile(manager, code).command} migrate`),
  ];
}
