// What an event costs the transaction that adds it, where commits are slow. Contenders take turns in each round.
import { sql } from 'kysely';
import type { Transaction } from 'kysely';
import { addToOutbox, createDatabase, migrate, startRelay } from '../activities/index.js';
import type { Host } from '../chaos/core/host.js';
import { startPostgres } from '../chaos/servers/postgres.js';
import { median } from './median.js';
import { DURABLE } from './servers.js';

type Statement = (transaction: Transaction<unknown>, id: string) => Promise<unknown>;

interface Contender {
  name: string;
  statements: Statement[];
  relay?: boolean;
}

const CLIENTS = 32;
const ROUNDS = 5;
const ROUND_MS = 3000;
/** Each flush of the log first waits 5 ms, as for a network disk or a synchronous standby. */
const SLOW_COMMITS = [...DURABLE, 'commit_delay=5000', 'commit_siblings=0'];

const insert: Statement = (transaction, id) => sql`insert into rows values (${id})`.execute(transaction);
const notify: Statement = (transaction) => sql`select pg_notify('bench', '')`.execute(transaction);
const addEvent: Statement = (transaction, id) =>
  addToOutbox(transaction, { key: id }, { source: 'bench', type: 'added', subject: id, data: { id } });

const CONTENDERS: Contender[] = [
  { name: 'an insert', statements: [insert] },
  { name: 'an insert and `pg_notify`', statements: [insert, notify] },
  { name: '`addToOutbox`', statements: [addEvent] },
  { name: '`addToOutbox`, beside a relay', statements: [addEvent], relay: true },
  { name: 'an insert and `addToOutbox`', statements: [insert, addEvent] },
];

export async function commitTable(host: Host): Promise<string> {
  const database = await startPostgres(host, { settings: SLOW_COMMITS });
  const db = createDatabase({ connectionString: database, max: CLIENTS, deadlineMs: 60_000 });
  await migrate(db);
  await sql`create table rows (id text primary key)`.execute(db);

  let last = 0;
  async function rateOf({ statements, relay }: Contender): Promise<number> {
    await sql`truncate saga_chaos.outbox_queue`.execute(db);
    const running = relay ? startRelay({ database, to: { publish: () => Promise.resolve() } }) : undefined;
    const [first, began] = [last, performance.now()];
    async function client(): Promise<void> {
      while (performance.now() - began < ROUND_MS)
        await db.transaction().execute(async (transaction) => {
          const id = String(++last);
          for (const statement of statements) await statement(transaction, id);
        });
    }
    await Promise.all(Array.from({ length: CLIENTS }, client));
    const rate = (1000 * (last - first)) / (performance.now() - began);
    await running?.stop();
    return rate;
  }

  const rates = CONTENDERS.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, contender] of CONTENDERS.entries()) rates[index]!.push(await rateOf(contender));
  await db.destroy();

  const rows = rates.map((own, index) => {
    const ratio = median(own.map((rate, round) => rate / rates[0]![round]!));
    return `| ${CONTENDERS[index]!.name} | ${Math.round(median(own)).toLocaleString('en')} | ${ratio.toFixed(2)} |`;
  });
  return ['| a transaction with | commits/s | against the first |', '|---|---|---|', ...rows].join('\n');
}
