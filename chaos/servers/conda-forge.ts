import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { downloadChecked, unpack } from './download.js';
import { installOnce, type Source } from './install.js';

interface Package {
  url: string;
  sha256: string;
}

const VERSION = '2.9.0';

const packageFor = (platform: string, sha256: string): Package => ({
  url: `https://conda.anaconda.org/conda-forge/${platform}/micromamba-${VERSION}-0.tar.bz2`,
  sha256,
});

const MICROMAMBA: Record<string, Package> = {
  'linux-x64': packageFor('linux-64', '8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd'),
  'linux-arm64': packageFor(
    'linux-aarch64',
    'e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f',
  ),
};

async function ownMicromamba(packages: Record<string, Package>): Promise<string> {
  const platform = `${process.platform}-${process.arch}`;
  const pinned = packages[platform];
  if (!pinned)
    throw new Error(
      `on ${platform} it needs micromamba, mamba or conda on PATH${process.platform === 'darwin' ? ': brew install micromamba' : ''}`,
    );
  const prefix = await installOnce(`micromamba-${VERSION}`, async (folder) =>
    unpack(await downloadChecked(pinned.url, pinned.sha256), 'bin/micromamba', folder),
  );
  return join(prefix, 'bin', 'micromamba');
}

/** Installs with the user's own package manager, or else with a micromamba in the cache folder. */
export function condaForge(spec: string, micromambas = MICROMAMBA): Source {
  return {
    name: 'conda-forge',
    async install(prefix) {
      // With `--quiet`, micromamba would not say why it failed.
      const args = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec];
      const conda = ['micromamba', 'mamba', 'conda'].find((name) => which.sync(name, { nothrow: true }));
      if (conda) return execa(conda, args, { stdout: 'ignore' });

      const micromamba = await ownMicromamba(micromambas);
      // It would leave its downloads and a list of prefixes in the user's home. With a home for each install, two
      // installs also share no package cache.
      const home = `${prefix}.home`;
      const env = {
        HOME: home,
        XDG_CACHE_HOME: home,
        TMPDIR: home,
        MAMBA_ROOT_PREFIX: home,
        CONDA_PKGS_DIRS: join(home, 'pkgs'),
      };
      await rm(home, { recursive: true, force: true });
      await mkdir(home);
      return execa(micromamba, args, { env, stdout: 'ignore' }).finally(() =>
        rm(home, { recursive: true, force: true }),
      );
    },
  };
}
