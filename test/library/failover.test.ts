import { sql } from 'kysely';
import { createDatabase } from 'saga-chaos/activity';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../dist/bench/soak/cluster.js';
import { succeeds } from '../../dist/chaos/core/wait.js';
import { eventBeds, message, recording } from '../support/event-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const bed = eventBeds(host);

test('after a failover, one write fails, and the pool, the inbox and the relay go on at the new primary', async () => {
  const cluster = await startCluster(host);
  const { url, inbox, relay, add, applied } = await bed(cluster.url);
  const db = createDatabase({ connectionString: url, deadlineMs: 60_000, idleTimeoutMillis: 0 });
  onTestFinished(() => db.destroy());
  const to = recording();
  relay(to);
  const failOver = await cluster.addStandby();
  await Promise.all(Array.from({ length: 10 }, () => sql`select pg_sleep(0.05)`.execute(db)));
  await failOver('turns read-only');
  await expect
    .poll(async () => (await sql`show transaction_read_only`.execute(db)).rows)
    .toEqual([{ transaction_read_only: 'on' }]);

  const written = [];
  for (let n = 0; n < 20; n++) written.push(await succeeds(sql`delete from applied`.execute(db)));
  expect(written).toEqual([false, ...Array(19).fill(true)]);

  const consumer = inbox();
  await expect.poll(() => consumer.receive(message('a', 1)).catch(String)).toBe('applied');
  await add('b1');
  await expect.poll(() => to.sent).toEqual(['b1']);
  expect(await applied()).toEqual(['a1']);
});
