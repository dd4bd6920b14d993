import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';

const MAIN = resolve('dist/chaos/cli/main.js');

export const fixture = (name) => resolve('test/fixtures', name);

export const readReport = (folder) => JSON.parse(readFileSync(join(folder, 'report.json'), 'utf8'));

/** The command, with `cwd` as the user's project. */
export function commandIn(cwd) {
  let runs = 0;
  const cli = (args, options = {}) =>
    execa(process.execPath, [MAIN, ...args], { cwd, reject: false, ...options });

  /** A command that writes a run. `done` has its report. */
  function start(args, options) {
    const folder = join(cwd, `run-${++runs}`);
    const child = cli([...args, '--output', folder], options);
    const done = child.then((result) => ({
      ...result,
      folder,
      report: existsSync(join(folder, 'report.json')) ? readReport(folder) : undefined,
    }));
    const journals = () =>
      existsSync(join(folder, 'journals')) ? readdirSync(join(folder, 'journals')).length : 0;
    return { child, done, journals };
  }

  return { cli, start, run: (args, options) => start(args, options).done };
}

/** Listens to a started command, and gives a wait for it to say something. */
export function hearing({ child }) {
  let said = '';
  child.stderr.on('data', (chunk) => (said += chunk));
  return (text) => expect.poll(() => said, { timeout: 300_000 }).toContain(text);
}

async function processes() {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=,ppid=,stat=,args=']);
  return stdout.split('\n').flatMap((line) => {
    const [, pid, parent, state, command] = /(\d+)\s+(\d+)\s+(\S+)\s+(.*)/.exec(line);
    return state.startsWith('Z') ? [] : { pid: Number(pid), parent: Number(parent), command };
  });
}

export async function descendantsOf(pid) {
  const all = await processes();
  const below = (parent) =>
    all.filter((each) => each.parent === parent).flatMap((each) => [each, ...below(each.pid)]);
  return below(pid);
}

export async function survivorsOf(earlier) {
  return (await processes()).filter(({ pid, command }) =>
    earlier.some((each) => each.pid === pid && each.command === command),
  );
}
