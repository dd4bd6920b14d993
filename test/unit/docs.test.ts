import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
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

test.each(pages)('every relative link in %s leads somewhere', (page) => {
  expect(brokenLinks(page)).toEqual([]);
});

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
