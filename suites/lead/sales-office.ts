import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { createDatabase, migrate, startRelay } from '../../activities/index.js';
import type { AgentActivitiesOptions } from '../../activities/index.js';
import { migrateLeads, startLeadInbox } from './activities/lead-mail.js';
import { startScriptedModel } from '../../chaos/index.js';
import type { Effect, Events, Script, Servers } from '../../chaos/index.js';
import { serve } from '../shop/http.js';
import { startDirectory } from './directory.js';

export interface SalesOffice {
  config: Pick<AgentActivitiesOptions, 'models' | 'services'>;
  effects(leadId: string): Promise<Effect[]>;
  events(leadId: string): Promise<Events>;
  close(): Promise<void>;
}

/** The scripted model copies fields that it is told of. Reading a signature and scoring take a little more. */
const script: Script = ({ messages }) => {
  const {
    text = '',
    contact,
    fit,
  } = JSON.parse(messages[1]!.content!) as { text?: string; contact?: object; fit?: number };
  const [name, company, email] = text.split('\n').at(-1)!.split(', ');
  if (text && !contact) return { answer: { contact: email ? { name, company, email } : null } };
  return fit === undefined ? undefined : { answer: { score: fit } };
};

async function readEvents(db: Kysely<unknown>, leadId: string): Promise<Events> {
  const names = (table: string): ReturnType<typeof sql> =>
    sql`array(select type || ' ' || left(event_id, 8) from ${sql.id('leads', table)} where lead_id = ${leadId} order by position)`;
  const { rows } = await sql<Pick<Events, 'committed' | 'applied' | 'pending'>>`
    select ${names('told')} as committed, ${names('heard')} as applied, (
      (select count(*) from saga_chaos.outbox_queue join saga_chaos.outbox_subjects using (stream) where subject = ${leadId}) +
      (select count(*) from saga_chaos.inbox_waiting where subject = ${leadId}))::integer as pending`.execute(
    db,
  );
  return { ...rows[0]!, sequences: [rows[0]!.committed] };
}

/** Everything around the lead's agents: their model, a directory, a CRM, and the way of their events. */
export async function startSalesOffice({ databaseUrl, client }: Servers): Promise<SalesOffice> {
  const db = createDatabase({ connectionString: databaseUrl, deadlineMs: 60_000, max: 20 });
  await migrate(db);
  await migrateLeads(db);
  await sql`create table crm (id serial, lead_id text not null, key text unique, body text not null)`.execute(
    db,
  );

  const [model, directory] = [await startScriptedModel(script), await startDirectory()];
  // It takes whatever it is sent, so that the ledger shows what the agents let through.
  const crm = await serve(async ({ headers }, body) => {
    const { rows } = await sql<{ id: number }>`
      insert into crm (lead_id, key, body)
      values (${(body as { leadId: string }).leadId}, ${headers['idempotency-key']}, ${JSON.stringify(body)})
      on conflict (key) do update set key = excluded.key returning id`.execute(db);
    return { status: 201, body: { id: `lead-${rows[0]!.id}` } };
  });
  const inbox = startLeadInbox(db, client);
  const relay = startRelay({
    database: databaseUrl,
    to: { publish: async (event) => void (await inbox.receive(JSON.stringify(event))) },
    timeoutMs: 30_000,
  });

  return {
    config: {
      models: { default: { baseUrl: model.baseUrl, name: model.name, stream: true } },
      services: { directory: directory.url, crm: crm.url },
    },
    async effects(leadId) {
      const { rows } = await sql<{
        body: string;
      }>`select body from crm where lead_id = ${leadId} order by id`.execute(db);
      return rows.map(({ body }) => ({ step: 'notify.send', type: 'done', detail: body }));
    },
    events: (leadId) => readEvents(db, leadId),
    async close() {
      await relay.stop();
      await inbox.stop();
      for (const service of [model, directory, crm]) service.close();
      await db.destroy();
    },
  };
}
