import { mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { explain, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import type { Destinations } from '../sandbox/destinations.js';
import type { Launch } from '../sandbox/launch-main.js';
import { RESOLVER_FILES } from '../sandbox/resolver.js';
import { confining, type Confinement } from '../sandbox/sandbox.js';
import { condaForge } from './conda-forge.js';
import { findProgram, packageCommand, type Program } from './install.js';

const BUBBLEWRAP: Program = {
  name: 'Bubblewrap',
  version: '0.11.1',
  binary: 'bwrap',
  sources: [condaForge('bubblewrap=0.11.1')],
  command: packageCommand({ brew: 'bubblewrap', apt: 'bubblewrap', dnf: 'bubblewrap' }),
};

const LAUNCHER = fileURLToPath(new URL('../sandbox/launch-main.js', import.meta.url));

const REMEDY = [
  'On Ubuntu and on GitHub runners, allow it with:  sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0',
  'In Docker, start the container with:  --security-opt seccomp=unconfined --security-opt apparmor=unconfined',
];
const OPT_OUT = 'If none of its settings leads to a real service, let it reach anything with:  --unconfined';

/** Rejects, with the remedy, where the system cannot give `command` a network of its own. */
export async function confine(host: Host, command: string): Promise<Confinement> {
  const refusal = (why: string, ...remedy: string[]): Error =>
    new UsageError(
      [
        `\`${command}\` was not run, since it could not be kept from other hosts. ${why}`,
        ...remedy,
        OPT_OUT,
      ].join('\n'),
    );
  if (process.platform !== 'linux') throw refusal('That takes Linux.');
  const bubblewrap = await findProgram(BUBBLEWRAP, host.say).catch((error: unknown) => {
    throw refusal(explain(error));
  });

  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-network-'));
  host.onClose(() => rm(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(RESOLVER_FILES)) await writeFile(join(folder, name), text);
  const confinement = { bubblewrap, folder };
  const { failed, stderr } = await execa(bubblewrap, [...confining(confinement), '/bin/sh', '-c', ''], {
    reject: false,
  });
  if (failed) throw refusal(stderr, ...REMEDY);
  return confinement;
}

const fileIn = ({ folder }: Confinement): string => join(folder, 'destinations.json');

/** Says what the commands of `shellCommand` may reach. Those that are running take it up too. */
export async function allow(confinement: Confinement, destinations: Destinations): Promise<void> {
  const draft = `${fileIn(confinement)}.new`;
  await writeFile(draft, JSON.stringify(destinations));
  await rename(draft, fileIn(confinement));
}

/** The program that runs a shell command, in a sandbox if there is a `confinement`. `port` is a web server's. */
export function shellCommand(
  command: string,
  env: NodeJS.ProcessEnv,
  confinement?: Confinement,
  port?: number,
): { command: string; args: string[]; env: NodeJS.ProcessEnv } {
  if (!confinement) return { command: '/bin/sh', args: ['-c', command], env };
  const launch: Launch = { command, confinement, file: fileIn(confinement), port };
  // The command's variables, such as NODE_OPTIONS, are not meant for the launcher.
  const own = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : [[`SAGA_CHAOS_PASS_${name}`, value] as const],
  );
  return {
    command: process.execPath,
    args: [LAUNCHER, JSON.stringify(launch)],
    env: Object.fromEntries(own),
  };
}
