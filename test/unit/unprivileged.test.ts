import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { privatePrefixes, reachableFolder, relocate } from '../../dist/chaos/servers/unprivileged.js';

function removed(folder) {
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** An installation of `kiln`, in a new folder with that mode. */
function installed(mode, name = 'kiln-1.0') {
  const parent = removed(mkdtempSync('/tmp/saga-chaos-test-'));
  const prefix = join(parent, name);
  for (const file of ['bin/kiln', 'bin/other', 'lib/glaze.so', 'share/zones/utc', 'secrets/key']) {
    mkdirSync(dirname(join(prefix, file)), { recursive: true });
    writeFileSync(join(prefix, file), `\0${prefix}/share\0é`, { mode: 0o700 });
  }
  for (const folder of [prefix, join(prefix, 'bin')]) chmodSync(folder, 0o755);
  chmodSync(parent, mode);
  return { parent, prefix, program: join(prefix, 'bin/kiln') };
}

test('an installation is private if any path by which it may know itself is', () => {
  const [open, closed] = [installed(0o755), installed(0o700)];
  expect([privatePrefixes(open.program), privatePrefixes(closed.program)]).toEqual([[], [closed.prefix]]);

  const link = join(closed.parent, 'a-link-to-the-cache');
  symlinkSync(open.prefix, link);
  expect(privatePrefixes(join(link, 'bin/kiln'))).toEqual([link, open.prefix]);
  // A link to the program alone is no path of its own.
  symlinkSync(open.program, join(closed.prefix, 'bin/link'));
  expect(privatePrefixes(join(closed.prefix, 'bin/link'))).toEqual([]);
});

test('a private TMPDIR is passed over, and a name is cut to fit a short prefix', async () => {
  const [open, closed] = [installed(0o755), installed(0o700)];
  onTestFinished(() => vi.unstubAllEnvs());
  const folderFor = async (parent, ...prefixes) => {
    vi.stubEnv('TMPDIR', parent);
    return removed(await reachableFolder('saga-chaos-kiln-', prefixes)).slice(0, -6);
  };
  expect(await folderFor(open.parent)).toBe(`${open.parent}/saga-chaos-kiln-`);
  expect(await folderFor(closed.parent)).toBe('/tmp/saga-chaos-kiln-');
  expect(await folderFor(open.parent, '/root/miniconda3')).toBe('/tmp/saga-');
});

test.each(['kiln-1.0', 'four à pain $&'])(
  'a copy of %s names itself, and leaves the rest behind',
  async (name) => {
    const { prefix, program } = installed(0o700, name);
    const before = readFileSync(program);
    const folder = removed(await reachableFolder('kiln-', [prefix]));
    await relocate(dirname(program), ['kiln'], [prefix], folder);

    const files = ['bin/kiln', 'lib/glaze.so', 'share/zones/utc'];
    expect(readdirSync(folder, { recursive: true }).sort()).toEqual(
      ['bin', 'lib', 'share', 'share/zones', ...files].sort(),
    );
    for (const file of files.map((each) => join(folder, each))) {
      expect(readFileSync(file, 'utf8').replace(/\/+/g, '/')).toBe(`\0${folder}/share\0é`);
      expect([statSync(file).size, statSync(file).mode & 0o777]).toEqual([before.length, 0o755]);
    }
    expect([readFileSync(program), statSync(folder).mode & 0o777]).toEqual([before, 0o700]);
  },
);
