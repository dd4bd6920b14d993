import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Host } from '../chaos/core/host.js';
import { CleanUps } from '../chaos/run/clean-ups.js';

/** Runs a benchmark that starts servers, stops them, and ends the process with the code that it returns. */
export async function withServers(work: (host: Host) => Promise<number>): Promise<never> {
  const logFolder = mkdtempSync(join(tmpdir(), 'saga-chaos-bench-'));
  const cleanUps = new CleanUps(console.error);
  const code = await new Promise<number>((resolve, fail) => {
    work({ logFolder, say: console.error, onClose: cleanUps.add, fail }).then(resolve, fail);
  }).finally(() => cleanUps.run());
  rmSync(logFolder, { recursive: true });
  process.exit(code);
}

/** Postgres's own defaults, under which a commit waits for the disk. */
export const DURABLE = ['fsync=on', 'synchronous_commit=on', 'full_page_writes=on'];
