import { createHash } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { EnvHttpProxyAgent, fetch } from 'undici';
import type { Host } from '../core/host.js';
import { ToxiproxyApi } from '../network/toxiproxy-api.js';
import { findProgram, type Program, type Source } from './install.js';
import { startServer } from './server.js';

const VERSION = '2.11.0';
const MODULE = 'github.com/Shopify/toxiproxy/v2';
const RELEASE = `https://github.com/Shopify/toxiproxy/releases/download/v${VERSION}`;
const ASSET = `toxiproxy-server-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;

const goInstall: Source = {
  name: 'source, with Go',
  async install(prefix) {
    const bin = join(prefix, 'bin');
    const build = ['install', `-ldflags=-X ${MODULE}.Version=${VERSION}`, `${MODULE}/cmd/server@v${VERSION}`];
    await execa('go', build, { env: { GOBIN: bin, CGO_ENABLED: '0' } });
    await rename(join(bin, 'server'), join(bin, 'toxiproxy-server'));
  },
};

export function release(url: string): Source {
  const download = async (file: string): Promise<Buffer> => {
    const options = { dispatcher: new EnvHttpProxyAgent(), signal: AbortSignal.timeout(300_000) };
    const response = await fetch(`${url}/${file}`, options);
    if (!response.ok) throw new Error(`${file}: HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  };
  return {
    name: "its makers' release",
    async install(prefix) {
      const listed = (await download('checksums.txt')).toString().split('\n');
      const program = await download(ASSET);
      if (!listed.includes(`${createHash('sha256').update(program).digest('hex')}  ${ASSET}`)) {
        throw new Error(`${ASSET} does not match its checksum`);
      }
      await mkdir(join(prefix, 'bin'), { recursive: true });
      await writeFile(join(prefix, 'bin', 'toxiproxy-server'), program, { mode: 0o755 });
    },
  };
}

const TOXIPROXY: Program = {
  name: 'Toxiproxy',
  version: VERSION,
  binary: 'toxiproxy-server',
  sources: [goInstall, release(RELEASE)],
  command:
    process.platform === 'darwin'
      ? 'brew install toxiproxy'
      : `sudo sh -c 'curl -fLo /usr/local/bin/toxiproxy-server ${RELEASE}/${ASSET} && chmod +x /usr/local/bin/toxiproxy-server'`,
};

/** Returns the URL of its API. */
export async function startToxiproxy(host: Host): Promise<string> {
  const command = await findProgram(TOXIPROXY, host.say);
  const url = (port: number): string => `http://127.0.0.1:${port}`;
  return url(
    await startServer(host, {
      name: 'Toxiproxy',
      launch: (port) => ({
        command,
        args: ['-host=127.0.0.1', `-port=${port}`],
        env: { LOG_LEVEL: 'error' },
        stopSignal: 'SIGKILL',
      }),
      probe: (port) => new ToxiproxyApi(url(port)).version(),
    }),
  );
}
