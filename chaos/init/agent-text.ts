import type { Suite } from '../suite/suite.js';
import { codeOf, comment } from './code-text.js';

/** An outage may have one call made twenty times, and only a loop should overdraw the budget. */
const HEADROOM = 25;

export interface Agent extends Pick<Suite, 'tools'> {
  /** What its clean trial used, if that completed. */
  tokens?: number;
  /** Where its models are. */
  hosts: string[];
}

function budgetLines(tokens: number): string[] {
  return [
    comment(
      `GUESS: with no fault it used ${tokens} tokens. A trial that uses over ${HEADROOM} times that is in a loop.`,
    ),
    `budget: ${codeOf({ tokens: Math.ceil((HEADROOM * tokens + 1) / 1000) * 1000 })},`,
  ];
}

export function agentLines(agent?: Agent): string[] {
  if (!agent) return [];
  const { tokens, tools } = agent;
  return [
    comment(
      "The saga calls a model, so this turns on the model's faults and those in the bodies of replies.",
    ),
    'intercept: true,',
    ...(tokens === undefined ? [] : budgetLines(tokens)),
    ...(tools
      ? [
          comment('These activities run whichever tool is named in that argument.'),
          `tools: ${codeOf(tools)},`,
        ]
      : []),
  ];
}
