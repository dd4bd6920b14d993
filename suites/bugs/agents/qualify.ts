// An agent's loop written without the library: it rates a lead, tells the sales team, and has its summary reviewed.
import {
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  proxyActivities,
  sleep,
} from '@temporalio/workflow';
import type { Message, ToolCall } from '../../../workflows/agent/calls.js';

export interface Call extends ToolCall {
  /** Its arguments, parsed and checked. */
  input: object;
}

export interface Qualifying {
  think: (messages: Message[]) => Promise<{ calls: Call[]; summary?: string }>;
  rate: (leadId: string, call: Call) => Promise<unknown>;
  notify: (leadId: string, call: Call) => Promise<unknown>;
  review: (summary: string) => Promise<boolean>;
}

const activities = proxyActivities<Qualifying>({ startToCloseTimeout: '30s', retry: { maximumAttempts: 3 } });
const MOST_TURNS = 6;

async function use(leadId: string, call: Call): Promise<unknown> {
  try {
    return await activities[call.function.name as 'rate' | 'notify'](leadId, call);
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    // The model may well ask again, and the service may have asked for a pause.
    await sleep('10s');
    return { error: error.cause?.message };
  }
}

async function draft(leadId: string, messages: Message[]): Promise<string> {
  for (let turn = 1; turn <= MOST_TURNS; turn++) {
    const { calls, summary } = await activities.think(messages);
    if (summary !== undefined) return summary;
    messages.push({
      role: 'assistant',
      content: null,
      tool_calls: calls.map(({ id, type, function: called }) => ({ id, type, function: called })),
    });
    for (const call of calls)
      messages.push({
        role: 'tool',
        tool_call_id: call.id,
        content: JSON.stringify(await use(leadId, call)),
      });
  }
  throw ApplicationFailure.nonRetryable('The model did not come to an end');
}

async function reviewed(leadId: string, mostRounds: number): Promise<string> {
  const messages: Message[] = [
    { role: 'user', content: 'Rate this lead, tell the sales team, and sum it up.' },
  ];
  for (let round = 1; round <= mostRounds; round++) {
    const summary = await draft(leadId, messages);
    if (await activities.review(summary)) return summary;
    messages.push({ role: 'user', content: 'The reviewer rejected that summary. Correct it.' });
  }
  throw ApplicationFailure.nonRetryable('The reviewer was never satisfied');
}

export const qualify = (leadId: string): Promise<string> => reviewed(leadId, 3);

export const qualifyUntilApproved = (leadId: string): Promise<string> => reviewed(leadId, Infinity);
