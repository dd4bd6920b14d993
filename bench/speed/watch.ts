import { setTimeout as sleep } from 'node:timers/promises';
import { execa, execaNode } from 'execa';

export interface Watched {
  stdout: string;
  endedAt: number;
  /** The most that its Node processes held together. */
  peakMb: number;
  /** By what the process is. Postgres's sessions come and go between samples, so its share is too low. */
  cpuSeconds: Record<string, number>;
}

const ROLES = {
  Temporal: /start-dev/,
  Toxiproxy: /toxiproxy/,
  Postgres: /postgres/,
  workers: /worker\/main/,
  'relays and consumer': /event-main/,
};

async function family(
  root: number,
): Promise<{ pid: number; kb: number; seconds: number; command: string }[]> {
  const { stdout } = await execa('ps', ['-A', '-ww', '-o', 'pid=,ppid=,rss=,times=,args=']);
  const all = stdout.split('\n').map((line) => {
    const [pid, parent, kb, seconds, ...command] = line.trim().split(/\s+/);
    return {
      pid: Number(pid),
      parent: Number(parent),
      kb: Number(kb),
      seconds: Number(seconds),
      command: command.join(' '),
    };
  });
  const below = (pid: number): typeof all =>
    all.filter(({ parent }) => parent === pid).flatMap((each) => [each, ...below(each.pid)]);
  return [...all.filter(({ pid }) => pid === root), ...below(root)];
}

/** Runs a script to a good end, unless `reject` is off, and samples it and its descendants each second. */
export async function watch(
  script: URL | string,
  args: string[],
  env: Record<string, string> = {},
  options: { cwd?: string; reject?: boolean } = {},
): Promise<Watched> {
  const child = execaNode(script, args, { env, ipc: false, maxBuffer: 1e9, ...options });
  let [endedAt, peakKb] = [0, 0];
  const ended = child.finally(() => (endedAt = Date.now()));
  ended.catch(() => {});
  const seen = new Map<number, [role: string, seconds: number]>();
  while (endedAt === 0) {
    const processes = await family(child.pid!);
    const nodes = processes.filter(({ command }) => command.startsWith(process.execPath));
    peakKb = Math.max(
      peakKb,
      nodes.reduce((sum, { kb }) => sum + kb, 0),
    );
    for (const { pid, seconds, command } of processes) {
      const [role] = Object.entries(ROLES).find(([, pattern]) => pattern.test(command)) ?? [];
      if (role ?? pid === child.pid) seen.set(pid, [pid === child.pid ? 'main process' : role!, seconds]);
    }
    await sleep(1000);
  }
  const cpuSeconds: Record<string, number> = {};
  for (const [role, seconds] of seen.values()) cpuSeconds[role] = (cpuSeconds[role] ?? 0) + seconds;
  return { stdout: (await ended).stdout, endedAt, peakMb: Math.round(peakKb / 1024), cpuSeconds };
}
