import {
  ApplicationFailure,
  condition,
  defineSignal,
  proxyActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Cause } from '../../../activities/index.js';
import type { Budget } from '../../../workflows/index.js';
import { corrector, enricher, extractor, heuristicScore, notifier, scorer, validator } from './agents.js';
import type { Lead, LeadActivities, Mail, Message, Qualified } from './lead.js';

const { tell } = proxyActivities<LeadActivities>({ startToCloseTimeout: '10s' });
const mailSignal = defineSignal<[Mail]>('mail');

/** For the whole chain. An agent and its message take a hop each, so there is room for two corrections. */
const BUDGET: Budget = { hops: 17, tokens: 20_000, calls: 60 };

type Turn = { message: Message; budget: Budget } | Qualified;

/** Runs the agent that a message is for. */
async function answer({ leadId, text }: Lead, { type, data }: Message, cause: Cause): Promise<Turn> {
  const { contact } = data;
  switch (type) {
    case 'extracted': {
      const { output, budget } = await validator.run({ text, contact }, cause);
      return { message: { type: output.valid ? 'validated' : 'rejected', data }, budget };
    }
    case 'rejected': {
      const { output, budget } = await corrector.run({ text, contact }, cause);
      return { message: { type: 'extracted', data: output }, budget };
    }
    case 'validated': {
      const { results, budget } = await enricher.run(contact, cause);
      return { message: { type: 'enriched', data: { contact, firm: results.lookup } }, budget };
    }
    case 'enriched': {
      const scored = data.firm && (await scorer.run({ contact, firm: data.firm }, cause));
      const score = scored?.output.score ?? heuristicScore(contact);
      const basis = scored && !scored.fallback ? 'model' : 'heuristic';
      return {
        message: { type: 'scored', data: { contact, score, basis } },
        budget: scored?.budget ?? cause.budget!,
      };
    }
    case 'scored':
      // Not the cause's key: a lead is sent once, by whichever way it came to be scored.
      await notifier.run({ leadId, ...data }, { ...cause, key: leadId });
      return { status: 'notified', score: data.score, basis: data.basis };
  }
}

/** Qualifies a lead. Each agent hears of the one before only through the outbox and the inbox, budget and all. */
export async function qualifyLead(lead: Lead): Promise<Qualified> {
  const { workflowId, firstExecutionRunId } = workflowInfo();
  if (workflowId !== lead.leadId)
    throw ApplicationFailure.nonRetryable("The workflow's id must be the lead's, or no mail finds it");
  const mailbox = new Map<string, Mail>();
  setHandler(mailSignal, (mail) => void mailbox.set(mail.id, mail));

  // A lead that is submitted again needs new events: the inbox has seen the old ones.
  let cause: Cause = { key: firstExecutionRunId, budget: BUDGET };
  const { output, budget } = await extractor.run(lead, cause);
  if (!output.contact) return { status: 'dropped', reason: 'It names no contact' };

  let turn: Turn = { message: { type: 'extracted', data: { contact: output.contact } }, budget };
  while ('message' in turn) {
    if (turn.budget.hops === 0)
      return { status: 'dropped', reason: 'Its agents did not agree within their budget' };
    const id: string = await tell(lead.leadId, turn.message, { ...cause, budget: turn.budget });
    await condition(() => mailbox.has(id));
    const mail = mailbox.get(id)!;
    cause = mail.cause;
    turn = await answer(lead, mail.message, cause);
  }
  return turn;
}
