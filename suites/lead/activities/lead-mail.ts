import { WorkflowNotFoundError } from '@temporalio/client';
import type { Client } from '@temporalio/client';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { MESSAGES } from '../workflows/lead.js';
import type { LeadActivities, Mail } from '../workflows/lead.js';
import { addToOutbox, startInbox } from '../../../activities/index.js';
import type { Inbox } from '../../../activities/index.js';

export async function migrateLeads(db: Kysely<unknown>): Promise<void> {
  const table = (name: string): string => `
    create table leads.${name} (
      position bigint generated always as identity, lead_id text not null, event_id text not null, type text not null);
    create index on leads.${name} (lead_id)`;
  await sql
    .raw(
      `create schema leads; ${table('told')}; ${table('heard')}; create unique index on leads.told (event_id)`,
    )
    .execute(db);
}

export function leadActivities(db: Kysely<unknown>): LeadActivities {
  return {
    tell: (leadId, { type, data }, cause) =>
      db.transaction().execute(async (transaction) => {
        const id = await addToOutbox(transaction, cause, { source: 'leads', type, subject: leadId, data });
        await sql`insert into leads.told (lead_id, event_id, type) values (${leadId}, ${id}, ${type}) on conflict do nothing`.execute(
          transaction,
        );
        return id;
      }),
  };
}

/** Hands each message to its lead's workflow, whose id is the lead's. A model's work would outlast the transaction. */
export function startLeadInbox(db: Kysely<unknown>, client: Client): Inbox {
  return startInbox({
    db,
    consumer: 'lead-agents',
    schemas: MESSAGES,
    async handle({ id, subject, type, data }, transaction, cause) {
      await sql`insert into leads.heard (lead_id, event_id, type) values (${subject}, ${id}, ${type})`.execute(
        transaction,
      );
      // If the commit then fails, the signal comes twice, and the workflow knows it by its id.
      await client.workflow
        .getHandle(subject!)
        .signal('mail', { id, message: { type, data }, cause } as Mail)
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowNotFoundError)) throw error;
        });
    },
  });
}
