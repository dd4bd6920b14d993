// Vitest's global setup. Only Postgres is shared: Temporal and Toxiproxy start in a fraction of its time, and the
// tests of RabbitMQ kill theirs.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CleanUps } from '../../dist/chaos/run/clean-ups.js';
import { startPostgres } from '../../dist/chaos/servers/postgres.js';

export default async function setup({ provide }) {
  const logFolder = mkdtempSync(join(tmpdir(), 'saga-chaos-test-'));
  const cleanUps = new CleanUps(console.error);
  cleanUps.add(() => rmSync(logFolder, { recursive: true, force: true }));
  const host = { logFolder, say: console.error, onClose: cleanUps.add, fail: console.error };
  provide('postgres', await startPostgres(host));
  return () => cleanUps.run();
}
