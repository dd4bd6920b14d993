import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { create } from 'tar';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { condaForge } from '../../dist/chaos/servers/conda-forge.js';
import { cacheFolder, findProgram } from '../../dist/chaos/servers/install.js';
import { JAVA } from '../../dist/chaos/servers/kafka.js';
import { makersRelease } from '../../dist/chaos/servers/makers-release.js';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
beforeEach(() => {
  vi.unstubAllEnvs();
  vi.stubEnv('XDG_CACHE_HOME', mkdtempSync(join(folder, 'cache-')));
  for (const name of ['http_proxy', 'HTTP_PROXY', 'no_proxy', 'NO_PROXY']) vi.stubEnv(name, undefined);
});

const program = (...sources) => ({
  name: 'Kiln',
  version: '1.0',
  binary: 'kiln',
  sources,
  command: 'get kiln',
});
const failing = { name: 'a shelf', install: () => Promise.reject(new Error('it is empty')) };
const working = () => ({
  name: 'a shop',
  install: vi.fn(async (prefix) => {
    mkdirSync(join(prefix, 'bin'), { recursive: true });
    writeFileSync(join(prefix, 'bin/kiln'), '');
  }),
});

test('a program that is installed is used', async () => {
  expect(await findProgram({ ...program(failing), binary: 'sh' }, () => {})).toMatch(/bin\/sh$/);
});

test.each([
  ['echo "Unable to locate a Java Runtime." >&2; exit 1', false],
  ['echo "openjdk 11.0.24 2024-07-16"', false],
  ['echo "openjdk 21 2023-09-19"', true],
])('a java that does `%s` is used: %s', async (script, isUsed) => {
  const java = join(mkdtempSync(join(folder, 'bin-')), 'java');
  writeFileSync(java, `#!/bin/sh\n${script}`, { mode: 0o755 });
  expect(await JAVA.fits(java)).toBe(isUsed);
});

test('a missing one is installed once, from the first source that works, though two runs ask at once', async () => {
  const source = working();
  const say = vi.fn();
  const paths = await Promise.all([1, 2].map(() => findProgram(program(failing, source), say)));
  expect(source.install).toHaveBeenCalledOnce();
  expect(paths.every(existsSync)).toBe(true);
  expect(say).toHaveBeenCalledWith(expect.stringContaining('Installing Kiln 1.0 from a shop'));
});

test('an install that broke off leaves nothing, and is not used', async () => {
  const halfway = { name: 'a van', install: (prefix) => working().install(prefix).then(failing.install) };
  await expect(findProgram(program(halfway), () => {})).rejects.toThrow();
  expect(readdirSync(cacheFolder())).toEqual([]);
  const source = working();
  await findProgram(program(source), () => {});
  expect(source.install).toHaveBeenCalledOnce();
});

test('with no usable source, one message names the program, the reasons and the command', async () => {
  await expect(findProgram(program(failing), () => {})).rejects.toThrow(
    /Kiln is not installed.*a shelf: it is empty.*get kiln/s,
  );
});

test('a source whose tool is missing is passed over in silence', async () => {
  const say = vi.fn();
  await findProgram(program({ ...failing, needs: 'a-ladder' }, working()), say);
  expect(say.mock.calls).toEqual([[`Installing Kiln 1.0 from a shop into ${cacheFolder()}/kiln-1.0`]]);
});

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const install = (source, name = 'Kiln') => findProgram({ ...program(source), name }, () => {});

async function serve(files) {
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    response.writeHead(files[url.slice(1)] ? 200 : 404).end(files[url.slice(1)]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, asked, server };
}

async function releaseOf(asset, bytes, checksums = `${sha256(bytes)}  ${asset}\n`) {
  const { url } = await serve({ 'checksums.txt': `${sha256('')}  other\n${checksums}`, [asset]: bytes });
  return makersRelease(url, asset, 'kiln');
}

test.each(['kiln-linux', 'kiln.tar.gz'])('a release is installed from %s, ready to run', async (asset) => {
  writeFileSync(join(folder, 'kiln'), 'the program', { mode: 0o755 });
  const archive = await create({ cwd: folder, gzip: true }, ['kiln']).concat();
  const path = await install(await releaseOf(asset, asset.endsWith('.gz') ? archive : 'the program'));
  expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o100]).toEqual(['the program', 0o100]);
});

test.each([
  ['kiln-linux does not match its checksum', 'changed', `${sha256('the program')}  kiln-linux`],
  ['checksums.txt does not list kiln-linux', 'the program', ''],
  ['kiln-linux: HTTP 404', undefined, `${sha256('the program')}  kiln-linux`],
])('a release is refused if %s', async (reason, bytes, checksums) => {
  await expect(install(await releaseOf('kiln-linux', bytes, checksums))).rejects.toThrow(reason);
  expect(readdirSync(cacheFolder())).toEqual([]);
});

test('downloads go through the proxy that the environment names', async () => {
  const proxy = await serve({});
  const tunnels = [];
  proxy.server.on('connect', ({ url }, client) => {
    tunnels.push(url);
    const upstream = connect(new URL(`http://${url}`).port, '127.0.0.1');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client
      .on('error', () => {})
      .pipe(upstream.on('error', () => {}))
      .pipe(client);
  });
  vi.stubEnv('HTTP_PROXY', proxy.url);
  await install(await releaseOf('kiln-linux', 'the program'));
  expect(tunnels).toHaveLength(2);
});

/** A `.tar.bz2` whose `bin/micromamba` is the shell script `. "$STAND_IN"`. Node cannot write bzip2. */
const MICROMAMBA = Buffer.from(
  'QlpoOTFBWSZTWWJi4V0AAHjfgMqQfAHqgCQhHAD4Y54ABAggAHUQo9GoAAA0yaGnqBlJpo00DIAAAaPzoWkggLUQQQ1yxGxCiAQgCbZLO3Jbgp66Kuwu2oRFlAhdooMij1W2xzeFsc4n+JFn1BFGCQMweSK+kfOSQPxdyRThQkGJi4V0',
  'base64',
);
/** Its fourth argument is the prefix. */
const CREATE = `command -p mkdir -p "$4/bin" "$CONDA_PKGS_DIRS"; echo "$HOME $*" > "$4/bin/kiln"`;

/** conda-forge, for a user who has no package manager. */
async function condaStandIn({ script = CREATE, served = MICROMAMBA } = {}) {
  const { url, asked } = await serve({ micromamba: served });
  writeFileSync(join(folder, 'stand-in'), script);
  vi.stubEnv('STAND_IN', join(folder, 'stand-in'));
  vi.stubEnv('PATH', mkdtempSync(join(folder, 'path-')));
  const pinned = { url: `${url}/micromamba`, sha256: sha256(MICROMAMBA) };
  return { source: condaForge('kiln=1.0', { [`${process.platform}-${process.arch}`]: pinned }), asked };
}

test('with no package manager, two installs at once fetch one micromamba, and keep it out of the home', async () => {
  const { source, asked } = await condaStandIn();
  const [path] = await Promise.all([install(source), install(source, 'Oven')]);
  const prefix = join(cacheFolder(), 'kiln-1.0');
  expect(readFileSync(path, 'utf8')).toBe(
    `${prefix}.home create -y -p ${prefix} --override-channels -c conda-forge kiln=1.0\n`,
  );
  expect(asked).toEqual(['/micromamba']);
  expect(readdirSync(cacheFolder())).toEqual(['kiln-1.0', 'micromamba-2.9.0', 'oven-1.0']);
});

test("the user's own package manager comes first", async () => {
  const { source, asked } = await condaStandIn();
  const script = '#!/bin/sh\ncommand -p mkdir -p "$4/bin"; echo mine > "$4/bin/kiln"';
  writeFileSync(join(process.env.PATH, 'conda'), script, { mode: 0o755 });
  expect([readFileSync(await install(source), 'utf8'), asked]).toEqual(['mine\n', []]);
});

test('a micromamba that does not match its pinned checksum is not unpacked', async () => {
  const { source } = await condaStandIn({ served: 'something else' });
  await expect(install(source)).rejects.toThrow(
    /micromamba does not match its checksum.*HTTPS_PROXY.*get kiln/s,
  );
  expect(readdirSync(cacheFolder())).toEqual([]);
});

test('when micromamba fails halfway, its reason is told and only it is kept', async () => {
  const { source } = await condaStandIn({
    script: `${CREATE}; echo 'no space left' >&2; echo progress; exit 1`,
  });
  await expect(install(source)).rejects.toThrow('conda-forge: no space left');
  expect(readdirSync(cacheFolder())).toEqual(['micromamba-2.9.0']);
});

test('a platform with no pinned micromamba is told what it needs', async () => {
  await condaStandIn();
  await expect(install(condaForge('kiln=1.0', {}))).rejects.toThrow(
    'needs micromamba, mamba or conda on PATH',
  );
});
