import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { PAGE, reference } from '../../.ci/write-reference.js';
import { createProgram } from '../../dist/chaos/cli/program.js';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const pages = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const prose = (page) => readFileSync(page, 'utf8').replace(/^ *```[^]*?^ *```/gm, '');

/** As GitHub makes them: a heading that comes again gets a number. */
function anchorsOf(page) {
  const names = [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((other) => other === name).length;
    return earlier === 0 ? name : `${name}-${earlier}`;
  });
}

function brokenLinks(page) {
  const text = prose(page).replace(/`[^`\n]*`/g, '');
  return [...text.matchAll(/\]\(([^)\s]+)|^\[[^\]]+\]: +(\S+)|\b(?:src|href)="([^"]+)"/gm)]
    .map(([, inline, reference, attribute]) => inline ?? reference ?? attribute)
    .filter((link) => {
      if (/^[a-z]+:/.test(link)) return false;
      const [path, anchor] = link.split('#').map(decodeURIComponent);
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(target)) return true;
      return anchor !== undefined && target.endsWith('.md') && !anchorsOf(target).includes(anchor);
    });
}

test.each([...pages, 'CHANGELOG.md', ...globSync('examples/*/README.md')])(
  'every relative link in %s leads somewhere',
  (page) => {
    expect(brokenLinks(page)).toEqual([]);
  },
);

test('a missing file or heading is found, and code is not taken for a link or a heading', () => {
  writeFileSync(
    join(folder, 'other.md'),
    "## 2. The `run`'s end\n## Twice\n## Twice\n```sh\n# comment\n```\n",
  );
  writeFileSync(
    join(folder, 'page.md'),
    [
      '# Top',
      '[a](#top) [b](other.md#2-the-runs-end) [c](other.md#twice-1) [d](https://example.com) `calls[0](x)`',
      '[e](#bottom) [f](other.md#comment) ![g](gone.png) <img src="lost.png">',
      '[h]: missing.md',
    ].join('\n'),
  );
  expect(brokenLinks(join(folder, 'page.md'))).toEqual([
    '#bottom',
    'other.md#comment',
    'gone.png',
    'lost.png',
    'missing.md',
  ]);
});

/** The subcommands and flags, in a text's `npx saga-chaos` commands, that the program does not have. */
function unknownWords(text) {
  const program = createProgram(() => {});
  const lines = text.replaceAll('\\\n', '').matchAll(/npx saga-chaos ([a-z][^`#|\n]*)/g);
  return [...lines].flatMap(([, line]) => {
    const words = line.trim().split(/ +/);
    let command = program;
    while (command.commands.length > 0 && /^[a-z]/.test(words[0] ?? '')) {
      const name = words.shift();
      command = command.commands.find((each) => each.name() === name);
      if (!command) return name;
    }
    const flags = ['--help', ...command.options.map(({ long }) => long)];
    return words.filter((word) => /^--\w/.test(word) && !flags.includes(word.split('=')[0]));
  });
}

test.each(pages)('the commands in %s exist, and have the flags that they are given', (page) => {
  expect(unknownWords(readFileSync(page, 'utf8'))).toEqual([]);
});

test('a command or a flag that does not exist is found', () => {
  const text = [
    '`npx saga-chaos run --bail --reason x` takes `--other`',
    'npx saga-chaos search',
    'npx saga-chaos dead-letters list \\\n  --everything   # not --this',
  ].join('\n');
  expect(unknownWords(text)).toEqual(['--reason', 'search', '--everything']);
});

test('the reference is what the code says', () => {
  expect(readFileSync(PAGE, 'utf8'), 'Run `npm run reference`').toBe(reference());
});

test("the README's table leads to every page", () => {
  const readme = readFileSync('README.md', 'utf8');
  expect(pages.slice(1).filter((page) => !readme.includes(`](${page})`))).toEqual([]);
});
