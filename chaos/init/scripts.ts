// The scripts with which a project builds and starts its worker.
import { existsSync, readFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { START_MS } from '../core/host.js';
import { shellWord } from '../core/printable.js';
import { poll } from '../core/wait.js';
import { familyOf } from '../sandbox/listeners.js';
import type { Confinement } from '../sandbox/sandbox.js';
import { shellCommand } from '../servers/confine.js';
import { tailOf } from '../servers/log-tail.js';
import type { TemporalServer } from '../servers/temporal.js';
import { findModule } from '../suite/find-module.js';
import type { Started } from '../worker/script-probe.js';
import { linkedPackages } from './libraries.js';
import { manifestIn, packageManager } from './package.js';

const PROBE = fileURLToPath(new URL('../worker/script-probe.js', import.meta.url));
const MOST_SCRIPTS = 3;
/** Processes that run for less than a twentieth of this time are only waiting. */
const IDLE_MS = 10_000;

export const scriptCommand = async (name: string): Promise<string> =>
  `${(await packageManager()).name} run ${shellWord(name)}`;

/** The commands that build what the project's package depends on, and the one that builds the package itself. */
export async function buildCommands(): Promise<{ dependencies: string[]; own: string[] }> {
  const build = await scriptCommand('build');
  const builds = (folder: string): boolean => manifestIn(folder).scripts?.build !== undefined;
  return {
    dependencies: linkedPackages()
      .filter(builds)
      .map((folder) => `cd ${shellWord(relative('', folder))} && ${build}`),
    own: builds('.') ? [build] : [],
  };
}

export const isForDevelopment = (script: string): boolean =>
  /dev|watch|debug|nodemon/.test(script + manifestIn('.').scripts![script]);

/** The names of the scripts that may start a worker, the likeliest first. A watcher would outlive a crash. */
export function startScripts(): string[] {
  const rank = ([name, command]: [string, string]): number =>
    2 * Number(/worker/i.test(name + command)) - Number(isForDevelopment(name));
  return Object.entries(manifestIn('.').scripts ?? {})
    .filter(([name]) => /^((start|dev|serve)\b|(temporal\W)?worker)/i.test(name))
    .sort((a, b) => rank(b) - rank(a))
    .slice(0, MOST_SCRIPTS)
    .map(([name]) => name);
}

/** The variables that the scripts set in so many words. Any others may have come from a file of secrets. */
function setByScripts({ env }: Started): Record<string, string> {
  const text = Object.values(manifestIn('.').scripts ?? {}).join('\n');
  const isSet = (name: string, value = ''): boolean =>
    ['', '"', "'"].some((quote) =>
      ` ${text}`.replace(/\s/g, ' ').includes(` ${name}=${quote}${value}${quote} `),
    );
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value = '']) =>
      !/^(NODE_OPTIONS|TEMPORAL_)/.test(name) && isSet(name, value) ? [[name, value]] : [],
    ),
  );
}

/** The variables with which every Node process loads the probe. A script may replace NODE_OPTIONS, but not `node`. */
async function probing(
  folder: string,
  temporal: TemporalServer,
  report: string,
): Promise<Record<string, string>> {
  const preload = join(folder, 'probe.cjs');
  const [probe, ...args] = [PROBE, temporal, report].map((each) => JSON.stringify(each));
  await writeFile(preload, `require(${probe}).probe(${args.join()});`);
  const node = `#!/bin/sh\nexec ${shellWord(process.execPath)} --require ${shellWord(preload)} "$@"\n`;
  await writeFile(join(folder, 'node'), node, { mode: 0o755 });
  return {
    PATH: folder + delimiter + process.env.PATH,
    NODE_OPTIONS: `--require ${JSON.stringify(preload)}`,
  };
}

/** A watcher outlives its program's crash, and a server that has started makes no worker later. */
function idleWatch(pid: number): () => boolean {
  let [since, ran] = [performance.now(), 0];
  return () => {
    if (performance.now() - since < IDLE_MS) return false;
    const before = ran;
    [since, ran] = [performance.now(), familyOf(pid).reduce((sum, { ticks }) => sum + 10 * ticks, 0)];
    return Math.abs(ran - before) < IDLE_MS / 20;
  };
}

export interface ScriptStart {
  /** From the project's folder. */
  file: string;
  args: string[];
  env: Record<string, string>;
}

/** Runs a script until one of its processes calls `Worker.create`. It may do anything, so it has to be confined. */
export async function runUntilWorker(
  script: string,
  { env, temporal }: { env: Record<string, string>; temporal: TemporalServer },
  confinement: Confinement,
): Promise<ScriptStart> {
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-script-'));
  const report = join(folder, 'started.json');
  const variables = { ...process.env, ...env, ...(await probing(folder, temporal, report)) };
  const shell = shellCommand(await scriptCommand(script), variables, confinement);
  const child = execa(shell.command, shell.args, {
    env: shell.env,
    extendEnv: false,
    stdin: 'ignore',
    all: true,
    reject: false,
  });
  try {
    const isIdle = idleWatch(child.pid!);
    await poll(START_MS, () => existsSync(report) || child.exitCode !== null || isIdle());
    const ended = child.exitCode !== null;
    child.kill('SIGKILL');
    if (!existsSync(report))
      throw new Error(
        `it ${ended ? 'ended' : 'ran'} without calling Worker.create:\n${tailOf((await child).all)}`,
      );
    const started = JSON.parse(readFileSync(report, 'utf8')) as Started;
    const file = findModule(started.file);
    if (!file) throw new Error(`its worker is started by ${started.file}, which is no file`);
    return { file: relative('', file), args: started.args, env: setByScripts(started) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
