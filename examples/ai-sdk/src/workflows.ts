import '@temporalio/ai-sdk/lib/load-polyfills';
import { TemporalProvider } from '@temporalio/ai-sdk';
import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  proxyActivities,
  TemporalFailure,
} from '@temporalio/workflow';
import { generateText, stepCountIs, tool } from 'ai';
import { z } from 'zod';
import type * as activities from './activities.js';

// The first wait is longer than the Retry-After that these services ask for.
const untilDone = { startToCloseTimeout: '2 minutes', retry: { initialInterval: '5 seconds' } } as const;
const twice = { ...untilDone, retry: { ...untilDone.retry, maximumAttempts: 2 } };
const { holdRoom, chargeCard } = proxyActivities<typeof activities>(twice);
const { releaseRoom, refundCard } = proxyActivities<typeof activities>(untilDone);

/** The plugin runs each call to the model as an activity. */
async function askAgent(stay: string): Promise<void> {
  let holding: Promise<void> | undefined;
  await generateText({
    model: new TemporalProvider({ default: twice }).languageModel('concierge'),
    prompt: `Hold a double room for the stay ${stay}.`,
    tools: {
      holdRoom: tool({
        description: 'Holds a room for the stay.',
        inputSchema: z.object({ beds: z.int().min(1).max(4) }),
        execute: async (_, { toolCallId }) => {
          await (holding = holdRoom(stay, toolCallId));
          return 'Held';
        },
      }),
    },
    // The AI SDK would hand a tool's failure to the model, which would try again on top of Temporal's retries.
    stopWhen: [stepCountIs(5), ({ steps }) => steps.some(({ content }) => content.some(isFailedHold))],
  });
  if (!holding) throw ApplicationFailure.nonRetryable('The agent held no room');
  await holding;
}

function isFailedHold(part: { type: string; error?: unknown }): boolean {
  return part.type === 'tool-error' && part.error instanceof ActivityFailure;
}

export async function bookStay(stay: string): Promise<void> {
  const undos = [releaseRoom];
  try {
    await askAgent(stay);
    undos.unshift(refundCard);
    await chargeCard(stay);
  } catch (error) {
    await CancellationScope.nonCancellable(async () => {
      for (const undo of undos) await undo(stay);
    });
    // Any other kind of error would fail only the workflow task, for ever.
    throw error instanceof TemporalFailure ? error : ApplicationFailure.fromError(error);
  }
}
