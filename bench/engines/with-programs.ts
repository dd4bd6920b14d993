import type { WorkflowHandle } from '@temporalio/client';
import type { LoadedSuite } from '../../chaos/suite/read-suite.js';
import type { Input, Interaction, World } from '../../chaos/suite/suite.js';
import { describeError } from './describe-error.js';
import type { Generated } from './generate.js';
import type { Message, ReceiveStep } from './program.js';
import { writeLine } from './trace-file.js';

function send(workflow: WorkflowHandle, message: Message): Promise<unknown> {
  if (message.type === 'query') return workflow.query(message.known ? 'signals' : 'unknown');
  return workflow.executeUpdate(message.handler === 'unknown' ? 'unknown' : 'update', { args: [message] });
}

/** A fault may make the workflow leave out a step, so it is asked which one it waits in. */
async function answer(
  workflow: WorkflowHandle,
  { trial, until }: Interaction<World>,
  most: number,
): Promise<void> {
  const answered = new Set<string>();
  while (answered.size < most) {
    let step!: ReceiveStep;
    await until(async () => {
      const awaited = await workflow.query<ReceiveStep | null>('awaited');
      return awaited && !answered.has(awaited.id) && (step = awaited);
    });
    answered.add(step.id);
    for (const [index, message] of step.messages.entries()) {
      const reply = await send(workflow, message).then((result) => JSON.stringify(result), describeError);
      writeLine(trial, `client: ${step.id}`, index, `${message.type}: ${reply}`);
    }
    await workflow.signal('go', step.id);
  }
}

/** The suite with an input for each program, and an `interact` that sends the programs' messages. */
export function withPrograms(suite: LoadedSuite, programs: Generated[]): LoadedSuite {
  const receivesByTrial = new Map<string, number>();
  const inputs: Record<string, Input> = {};
  for (const { input, program, receives } of programs)
    inputs[input] = { args: (trial) => (receivesByTrial.set(trial, receives), [program]) };
  const interact = (workflow: WorkflowHandle, interaction: Interaction<World>): Promise<void> =>
    answer(workflow, interaction, receivesByTrial.get(interaction.trial)!);
  return { ...suite, inputs, definition: { ...suite.definition, interact } };
}
