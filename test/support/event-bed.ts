import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { addToOutbox, createDatabase, migrate, startInbox, startRelay } from 'saga-chaos/activity';
import { beforeAll, onTestFinished } from 'vitest';
import { z } from 'zod';
import { createScratchDatabase, startPostgres } from '../../dist/chaos/servers/postgres.js';
import { startToxiproxy } from '../../dist/chaos/servers/toxiproxy.js';
import { addressOf } from '../../dist/chaos/network/address.js';
import { Network } from '../../dist/chaos/network/network.js';
import { ToxiproxyApi } from '../../dist/chaos/network/toxiproxy-api.js';
import { sharedPostgres } from './servers.ts';

export const BRISK = { intervalMs: 20, retryDelayMs: 5, onError() {} };
export const HALF_OPEN = { type: 'timeout', attributes: { timeout: 0 } };

/** As it arrives: number `n` of its subject. */
export const message = (subject, n, more) =>
  JSON.stringify({
    ...{ specversion: '1.0', id: `${subject}${n}`, source: 'test', type: 'counted' },
    ...{ subject, subjectsequence: n, data: { n }, ...more },
  });

export function stopping(loop) {
  onTestFinished(() => loop.stop());
  return loop;
}

/**
 * Call it at a file's top level. Each test then calls the result for a database of its own.
 * `ownServer` is for tests that see other databases' sessions, or count reads, which those sessions' transactions raise.
 */
export function eventBeds(host, { ownServer = false } = {}) {
  let server, network;
  beforeAll(async () => {
    server = await (ownServer ? startPostgres : sharedPostgres)(host);
    network = new Network(new ToxiproxyApi(await startToxiproxy(host)), {});
  });

  return async (on = server) => {
    const url = await createScratchDatabase(host, on);
    const db = createDatabase({ connectionString: url, deadlineMs: 60_000 });
    onTestFinished(() => db.destroy());
    await migrate(db);
    await sql`create table applied (position serial, name text)`.execute(db);
    const note = (on, { subject, data }) =>
      on
        .insertInto('applied')
        .values({ name: `${subject}${data.n}` })
        .execute();

    return {
      ...{ url, db, note },
      /** `add('a1', 'b1')`: the letter is the subject. */
      add: (...names) =>
        db.transaction().execute(async (transaction) => {
          const ids = [];
          for (const name of names) {
            const event = {
              source: 'test',
              type: 'counted',
              subject: name[0],
              data: { n: Number(name.slice(1)) },
            };
            ids.push(await addToOutbox(transaction, { key: randomUUID() }, event));
          }
          return ids;
        }),
      relay: (to, options) =>
        stopping(startRelay({ database: url, to, timeoutMs: 60_000, ...BRISK, ...options })),
      inbox: (options) =>
        stopping(
          startInbox({
            ...{ db, consumer: 'test', schemas: { counted: z.object({ n: z.int() }) }, ...BRISK },
            handle: (event, transaction) => note(transaction, event),
            ...options,
          }),
        ),
      applied: async () =>
        (await db.selectFrom('applied').select('name').orderBy('position').execute()).map(({ name }) => name),
      async proxied(target) {
        const link = await network.openLink(addressOf(new URL(target)));
        return { link, url: Object.assign(new URL(target), { port: link.address.port }).href };
      },
    };
  };
}

/** A publisher that lists what it is given, and then does what `act` does. */
export function recording(act = () => {}) {
  const sent = [];
  return {
    sent,
    async publish(event, signal) {
      const name = `${event.subject}${event.data?.n ?? ` ${event.type}`}`;
      sent.push(name);
      await act(name, event, signal);
    },
  };
}
