import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import which from 'which';
import { shellWord } from '../../core/printable.js';
import { filesWith, splitList, workersFirst, type Field, type Language } from './language.js';

const RUNS = /__main__|^(asyncio\.run|uvicorn\.run)\(|^\S.*serve_forever\(|^app\.run\(/m;
/** A class, to the next line that is not indented. */
const BODY = String.raw`[^\n]*:[^\n]*\n((?:[ \t][^\n]*\n|\r?\n)*)`;
const WORKFLOW = new RegExp(String.raw`@(?:workflow\.)?defn\b(\([^]*?\))?\s*class (\w+)${BODY}`, 'g');
const method = (decorator: string): RegExp =>
  new RegExp(
    String.raw`@workflow\.(${decorator})\b(\([^]*?\))?\s*(?:async )?def (\w+)\(([^]*?)\)\s*(?:->|:)`,
    'g',
  );

const INSTALLS: Record<string, string> = { uv: 'uv sync --locked', poetry: 'poetry install' };

const ownEnvironment = (): string | undefined =>
  ['.venv', 'venv'].find((folder) => existsSync(`${folder}/bin/python`));
const lockingTool = (): string | undefined =>
  Object.keys(INSTALLS).find((name) => existsSync(`${name}.lock`));

function interpreter(): string {
  const [own, tool] = [ownEnvironment(), lockingTool()];
  if (own) return `${own}/bin/python`;
  return tool && which.sync(tool, { nothrow: true }) ? `${tool} run python` : 'python3';
}

/** The commands that give `interpreter` the project's dependencies. */
function installCommands(): string[] {
  const [own, tool] = [ownEnvironment(), lockingTool()];
  // Both tools install into a `.venv` that is already there.
  const makeOwn = own ? [`python3 -m venv ${own}`] : [];
  if (tool) return [...makeOwn, `pipx install ${tool}`, INSTALLS[tool]!];
  const isPackage = ['pyproject.toml', 'setup.py'].some((file) => existsSync(file));
  const wanted = existsSync('requirements.txt') ? '-r requirements.txt' : isPackage ? '-e .' : 'temporalio';
  return [...makeOwn, `${interpreter()} -m pip install ${wanted}`];
}

/** Those with a default are left out. */
function required(declarations: string[]): Field[] {
  return declarations.flatMap((declaration) => {
    const [, name, type = 'str', fallback] = /^(\w+)\s*(?::\s*([^=]*?))?\s*(=[^]*)?$/.exec(declaration) ?? [];
    const optional = fallback && !/^=\s*[Ff]ield\((?![^]*default)(\.\.\.|\w+=)/.test(fallback);
    const plain = type
      .replace(/^Optional\[(.*)\]$|\s*\|\s*None/, '$1')
      .replaceAll(/["']/g, (quote) => (/^Literal/.test(type) ? quote : ''));
    return name && name !== 'self' && !optional && !/^ClassVar/.test(type) ? { name, type: plain } : [];
  });
}

const parameters = (text: string): Field[] => required(splitList(text.replace(/#.*/g, '')));
const named = (options = '', otherwise: string): string =>
  /name\s*=\s*["']([^"']+)/.exec(options)?.[1] ?? otherwise;

export const python: Language = {
  extension: 'py',
  sdk: /^\s*(from|import) temporalio\b/m,

  starts(sources) {
    const programs = filesWith(sources, RUNS);
    const makers = filesWith(sources, /\bWorker\(/);
    // One that also starts a workflow is a demonstration, and ends with that.
    const demonstrates = (file: string): number => Number(/\.execute_workflow\(/.test(sources.get(file)!));
    const files = workersFirst(programs.filter((file) => makers.includes(file) || /worker/i.test(file)));
    return files
      .toSorted((a, b) => demonstrates(a) - demonstrates(b))
      .flatMap((file) => {
        const asFile = `${interpreter()} ${shellWord(file)}`;
        const asModule = `${interpreter()} -m ${shellWord(file.slice(0, -3).replaceAll('/', '.'))}`;
        const importsPackage = new RegExp(`^from (\\.|${file.split('/')[0]!.replace(/\W/g, '.')}\\b)`, 'm');
        const both = importsPackage.test(sources.get(file)!) ? [asModule, asFile] : [asFile, asModule];
        return (file.includes('/') ? both : [asFile]).map((command) => ({ command, file }));
      });
  },

  jobSteps: (folder) => [
    {
      uses: 'actions/setup-python@v7',
      with: existsSync('.python-version')
        ? { 'python-version-file': posix.join(folder, '.python-version') }
        : { 'python-version': '3.13' },
    },
    ...installCommands().map((run) => ({ run })),
  ],

  program: (file, text) => (RUNS.test(text) ? `${interpreter()} ${shellWord(file)}` : undefined),

  workflows: (sources) =>
    [...sources.values()].flatMap((text) =>
      [...`${text}\n`.matchAll(WORKFLOW)].flatMap(([, options, symbol, code]) => {
        const [run] = code!.matchAll(method('run'));
        const handlers = code!.includes('wait_condition') ? [...code!.matchAll(method('signal|update'))] : [];
        const messages = handlers.map(([, kind, own, name, list]) => ({
          kind: kind === 'signal' ? ('signal' as const) : ('executeUpdate' as const),
          name: named(own, name!),
          parameters: parameters(list!),
        }));
        return run
          ? {
              name: named(options, symbol!),
              symbol: symbol!,
              parameters: parameters(run[4]!),
              messages,
              code: code!,
            }
          : [];
      }),
    ),

  fields(type, code) {
    const [, bases = '', body] =
      new RegExp(`^class ${type}\\b(?:\\((.*?)\\))?${BODY}`, 'm').exec(`${code}\n`) ?? [];
    if (body === undefined || /Enum/.test(bases)) return undefined;
    const indent = /^[ \t]+(?=\S)/m.exec(body)?.[0] ?? '';
    const lines =
      body.replace(/"""[^]*?"""|#.*/g, '').match(new RegExp(`(?<=^${indent})\\w+\\s*:.*`, 'gm')) ?? [];
    const inherited = splitList(bases).flatMap(
      (base) => (/^\w+$/.test(base) && base !== type && python.fields(base, code)) || [],
    );
    return [...inherited, ...required(lines.map((line) => line.trim()))];
  },

  item: (type) => /^(?:\w+\.)?(?:list|sequence|set|tuple)\[(.*?)(?:, \.\.\.)?\]$/i.exec(type)?.[1],
};
