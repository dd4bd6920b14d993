import { cpus } from 'node:os';

/** Long enough for a copy that has just been started to show in the load. */
const LOOK_MS = 2000;
const IDLE_SHARE = 0.35;
const FREE_BYTES = 2 * 2 ** 30;

export interface Load {
  atMs: number;
  /** Summed over the cores. */
  idleMs: number;
  cores: number;
  freeBytes: number;
}

function measure(): Load {
  const all = cpus();
  const idleMs = all.reduce((sum, { times }) => sum + times.idle, 0);
  return { atMs: performance.now(), idleMs, cores: all.length, freeBytes: process.availableMemory() };
}

/** Returns a function that says whether the machine has been idle enough, since it last looked, for one more process. */
export function watchRoom(load = measure): () => boolean {
  let before = load();
  return () => {
    const now = load();
    const ms = now.atMs - before.atMs;
    if (ms < LOOK_MS) return false;
    const idleShare = (now.idleMs - before.idleMs) / (ms * now.cores);
    before = now;
    return idleShare > IDLE_SHARE && now.freeBytes > FREE_BYTES;
  };
}
