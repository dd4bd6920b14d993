import type { Budget } from '../../workflows/agent/allowance.js';
import { hashChain } from '../../workflows/saga/keys.js';
import { refusal } from '../saga/refusal.js';
import type { CloudEvent } from './cloud-event.js';

/** What an event follows from. A step's context is one, and an inbox hands one to its handler. */
export interface Cause {
  /** The same whenever the same work is done again. */
  key: string;
  /** @default [key] */
  chain?: string[];
  budget?: Budget;
}

const HOPS = 32;

/** The attributes by which an event carries its cause. */
export function carry({ key, chain = [key], budget = {} }: Cause): Partial<CloudEvent> {
  const { hops = HOPS, tokens, calls, deadline } = budget;
  if (hops < 1) throw refusal(`The budget of hops is spent, after a chain of ${chain.length - 1} events`);
  return {
    causalchain: chain.join(','),
    budgethops: hops - 1,
    budgettokens: tokens,
    budgetcalls: calls,
    budgetdeadline: deadline,
  };
}

/** The cause of whatever a consumer does about an event. */
export function causeOf(consumer: string, event: CloudEvent): Cause {
  const { budgethops: hops, budgettokens: tokens, budgetcalls: calls, budgetdeadline: deadline } = event;
  return {
    key: hashChain(event.source, event.id, consumer),
    chain: [...(event.causalchain?.split(',') ?? []), event.id],
    budget: { hops, tokens, calls, deadline },
  };
}
