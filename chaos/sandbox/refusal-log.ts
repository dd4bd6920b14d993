// How a sandbox that another process runs tells the harness what it has refused: a file for each address, whose time
// is that of the latest refusal.
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Confinement } from './sandbox.js';

const PREFIX = 'refused-';
/** A file's time comes from a coarser clock than `Date.now`. */
const TICK_MS = 10;

export function logRefusal({ folder }: Confinement, entry: string): void {
  writeFileSync(join(folder, PREFIX + encodeURIComponent(entry).slice(0, 200)), '.');
}

export function readRefusals({ folder }: Confinement, since: number): string[] {
  return readdirSync(folder)
    .filter((name) => name.startsWith(PREFIX) && statSync(join(folder, name)).mtimeMs >= since - TICK_MS)
    .map((name) => decodeURIComponent(name.slice(PREFIX.length)));
}
