import { defaultPayloadConverter } from '@temporalio/common';
import { expect, test } from 'vitest';
import { ProxiedTrial } from '../../dist/chaos/engines/command/proxied-trial.js';
import { sharedId } from '../../dist/chaos/suite/running-suite.js';
import { hashArgs } from '../../dist/chaos/worker/hash-args.js';
import { proto } from '../../dist/chaos/worker/sdk-internals.js';

const TRIALS = ['t0123456789ab', 'tba9876543210'];

test.each([
  ['the identity', (trial) => `order-${trial}`],
  ['the shared id', sharedId],
  ['a UUID', (trial) => `5e1f00aa-0000-4000-8000-${trial.slice(1)}`],
  ['a number', (trial) => `{ id: ${parseInt(trial.slice(1, 8), 16)} }`],
])('arguments that are made from %s have one hash in every trial', (_, make) => {
  const [one, other] = TRIALS.map((trial) => hashArgs(`${make(trial)}, 5`, trial));
  expect(one).toBe(other);
  expect(hashArgs(`${make(TRIALS[0])}, 6`, TRIALS[0])).not.toBe(one);
});

test("a command worker's arguments are hashed likewise, and any of them may be null", () => {
  const Task = proto.temporal.api.workflowservice.v1.PollActivityTaskQueueResponse;
  function hashOf(trial, args) {
    const task = Task.encode({
      workflowExecution: { workflowId: trial, runId: 'r' },
      workflowType: { name: 'order' },
      activityType: { name: 'pay' },
      input: { payloads: args.map((arg) => defaultPayloadConverter.toPayload(arg)) },
    }).finish();
    const decoded = Task.decode(task);
    // Python, Go and Java leave out the data of a null.
    for (const payload of decoded.input.payloads) if (payload.data.length === 0) delete payload.data;
    return new ProxiedTrial(trial, {}, false).describe(decoded).args;
  }
  const [one, other] = TRIALS.map((trial) => hashOf(trial, [trial, undefined]));
  expect(one).toBe(other);
  expect(hashOf(TRIALS[0], [undefined, TRIALS[0]])).not.toBe(one);
});
