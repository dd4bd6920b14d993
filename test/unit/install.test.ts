import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { findProgram } from '../../dist/chaos/servers/install.js';
import { release } from '../../dist/chaos/servers/toxiproxy.js';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', mkdtempSync(join(folder, 'cache-'))));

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

test('a missing one is installed once, from the first source that works, though two runs ask at once', async () => {
  const source = working();
  const say = vi.fn();
  const paths = await Promise.all([1, 2].map(() => findProgram(program(failing, source), say)));
  expect(source.install).toHaveBeenCalledOnce();
  expect(paths.every(existsSync)).toBe(true);
  expect(say).toHaveBeenCalledWith(expect.stringContaining('Installing Kiln 1.0 from a shop'));
});

test('an install that broke off is not used', async () => {
  const halfway = { name: 'a van', install: (prefix) => working().install(prefix).then(failing.install) };
  await expect(findProgram(program(halfway), () => {})).rejects.toThrow();
  const source = working();
  await findProgram(program(source), () => {});
  expect(source.install).toHaveBeenCalledOnce();
});

test('with no usable source, one message names the program, the reasons and the command', async () => {
  await expect(findProgram(program(failing), () => {})).rejects.toThrow(
    /Kiln is not installed.*a shelf: it is empty.*get kiln/s,
  );
});

test("Toxiproxy's release is installed only if it matches its checksum", async () => {
  let served = 'the program';
  const asset = `toxiproxy-server-${process.platform}-${process.arch.replace('x64', 'amd64')}`;
  const checksums = `${createHash('sha256').update(served).digest('hex')}  ${asset}\n`;
  const server = createServer(({ url }, response) =>
    response.end(url === '/checksums.txt' ? checksums : served),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const source = release(`http://127.0.0.1:${server.address().port}`);

  await source.install(join(folder, 'good'));
  expect(readFileSync(join(folder, 'good/bin/toxiproxy-server'), 'utf8')).toBe('the program');

  served = 'something else';
  await expect(source.install(join(folder, 'bad'))).rejects.toThrow('does not match its checksum');
  expect(existsSync(join(folder, 'bad'))).toBe(false);
});
