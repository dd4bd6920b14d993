import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Host } from '../core/host.js';
import { ToxiproxyApi } from '../network/toxiproxy-api.js';
import { findProgram, type Program, type Source } from './install.js';
import { GO_ARCH, makersRelease } from './makers-release.js';
import { startServer } from './server.js';

const VERSION = '2.11.0';
const MODULE = 'github.com/Shopify/toxiproxy/v2';
const RELEASE = `https://github.com/Shopify/toxiproxy/releases/download/v${VERSION}`;
const ASSET = `toxiproxy-server-${process.platform}-${GO_ARCH}`;

/** Go checks each module against its public checksum database. */
const goInstall: Source = {
  name: 'source, with Go',
  needs: 'go',
  async install(prefix) {
    const bin = join(prefix, 'bin');
    const build = ['install', `-ldflags=-X ${MODULE}.Version=${VERSION}`, `${MODULE}/cmd/server@v${VERSION}`];
    await execa('go', build, { env: { GOBIN: bin, CGO_ENABLED: '0' } });
    await rename(join(bin, 'server'), join(bin, 'toxiproxy-server'));
  },
};

const TOXIPROXY: Program = {
  name: 'Toxiproxy',
  version: VERSION,
  binary: 'toxiproxy-server',
  sources: [goInstall, makersRelease(RELEASE, ASSET, 'toxiproxy-server')],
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
        // A second thread would mostly spin in search of work, on a core that the trials need.
        env: { LOG_LEVEL: 'error', GOGC: '400', GOMAXPROCS: '1' },
      }),
      portTaken: (port) => `:${port}: bind: address already in use`,
      probe: (port) => new ToxiproxyApi(url(port)).version(),
    }),
  );
}
