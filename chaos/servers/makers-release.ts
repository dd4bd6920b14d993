import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { download, downloadChecked, unpack } from './download.js';
import type { Source } from './install.js';

/** This machine's processor, as the names of Go programs' releases have it. */
export const GO_ARCH = process.arch === 'x64' ? 'amd64' : process.arch;

/** A release that has a `checksums.txt`. `asset` is the program itself, or a `.tar.gz` with it at the top. */
export function makersRelease(url: string, asset: string, binary: string): Source {
  return {
    name: "its makers' release",
    async install(prefix) {
      const lines = (await download(`${url}/checksums.txt`)).toString().split('\n');
      const [sha256] = lines.map((line) => line.split(/\s+/)).find(([, name]) => name === asset) ?? [];
      if (!sha256) throw new Error(`${url}/checksums.txt does not list ${asset}`);
      const bytes = await downloadChecked(`${url}/${asset}`, sha256);
      const bin = join(prefix, 'bin');
      if (asset.endsWith('.tar.gz')) return unpack(bytes, binary, bin);
      await mkdir(bin, { recursive: true });
      await writeFile(join(bin, binary), bytes, { mode: 0o755 });
    },
  };
}
