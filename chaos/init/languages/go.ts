import { existsSync } from 'node:fs';
import { dirname, posix } from 'node:path';
import { shellWord } from '../../core/printable.js';
import { filesWith, splitList, workersFirst, type Field, type Language } from './language.js';

const MAIN = /^func main\(\)/m;
const WORKFLOW = /^func (?:\([^)]*\) )?([A-Z]\w*)\(\s*\w+ workflow\.Context,?([^)]*)\)[^]*?^\}/gm;

const run = (file: string): string =>
  `go run ${shellWord(dirname(file) === '.' ? '.' : `./${dirname(file)}`)}`;

/** In `a, b string`, both have the type. */
function parameters(text: string): Field[] {
  const parts = splitList(text).map((part) => part.split(/\s+/));
  return parts.map(([name], index) => ({
    name: name!,
    type: parts.slice(index).find(({ length }) => length > 1)?.[1] ?? 'string',
  }));
}

export const go: Language = {
  extension: 'go',
  sdk: /"go\.temporal\.io\/sdk\//,
  timeout: 300_000,

  starts(sources) {
    const makers = filesWith(sources, /\bworker\.New\(/).map(dirname);
    const mains = workersFirst(filesWith(sources, MAIN));
    const own = mains.filter((file) => makers.includes(dirname(file)));
    const files = own.length > 0 || makers.length === 0 ? own : mains;
    return files.map((file) => ({ command: run(file), file }));
  },

  program: (file, text) => (MAIN.test(text) ? run(file) : undefined),

  jobSteps: (folder) => [
    {
      uses: 'actions/setup-go@v7',
      with: existsSync('go.mod')
        ? {
            'go-version-file': posix.join(folder, 'go.mod'),
            'cache-dependency-path': posix.join(folder, 'go.sum'),
          }
        : { 'go-version': 'stable' },
    },
    { run: 'go mod download' },
  ],

  workflows(sources) {
    const all = [...sources.values()].join('\n');
    const text = (given: string): string | undefined =>
      /^"(.*)"$/.exec(given)?.[1] ??
      new RegExp(`\\b${given.split('.').at(-1)}\\s*=\\s*"(.*?)"`).exec(all)?.[1];
    return [...all.matchAll(WORKFLOW)].flatMap(([code, symbol, list]) => {
      // Any other function with a context is a part of some workflow.
      const registered = new RegExp(
        `RegisterWorkflow(?:WithOptions)?\\(\\s*[\\w.]*\\b${symbol}\\b(?:,[^)]*?Name:\\s*("[^"]*"|[\\w.]+))?`,
      ).exec(all);
      if (!registered) return [];
      const messages = [...code.matchAll(/GetSignalChannel\(\w+, ("[^"]*"|[\w.]+)\)/g)].flatMap(
        ([, given]) => {
          const name = text(given!);
          return name ? { kind: 'signal' as const, name, parameters: [] } : [];
        },
      );
      const name = (registered[1] && text(registered[1])) || symbol!;
      return { name, symbol: symbol!, parameters: parameters(list!), messages, code };
    });
  },

  fields(type, code) {
    const body = new RegExp(`^(?:type |(\\t))${type} struct \\{\\n([^]*?)^\\1\\}`, 'm').exec(code)?.[2];
    if (body === undefined) return undefined;
    return [...body.matchAll(/^\s*([A-Z]\w*(?:, \w+)*)[ \t]+([^\s/]+)(?:.*?json:"([^"]*)")?/gm)].flatMap(
      ([, names, own, tag = '']) =>
        // Go reads a key whatever its case.
        tag === '-'
          ? []
          : splitList(names!).map((name) => ({
              name,
              key:
                tag.split(',')[0] ||
                name.replace(/^[A-Z]+?(?=[A-Z]?[a-z]|$)/, (start) => start.toLowerCase()),
              type: own!,
            })),
    );
  },

  item: (type) => /^\[\](?!byte$)(.*)/.exec(type)?.[1],
};
