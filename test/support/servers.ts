import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, inject } from 'vitest';
import { CleanUps } from '../../dist/chaos/run/clean-ups.js';
import { startPostgres } from '../../dist/chaos/servers/postgres.js';

/** Call it at a file's top level. The folder goes when the file's tests are done. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'saga-chaos-test-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Likewise: what the product's own code needs to start real servers, which stop with the file's tests. */
export function serverHost() {
  const logFolder = scratchFolder();
  const cleanUps = new CleanUps(console.error);
  afterAll(() => cleanUps.run());
  return {
    logFolder,
    say: console.error,
    onClose: cleanUps.add,
    fail(error) {
      throw error;
    },
  };
}

/** The URL of the Postgres that all test files share, or of a new one where none is shared. Make a database on it. */
export const sharedPostgres = async (host) => inject('postgres') ?? startPostgres(host);
