// What the simulator does for the oldest supported SDK. `npm run bench:engines` on that SDK shows why.
import { expect, test } from 'vitest';
import {
  ActivityCancellationType,
  ChildWorkflowCancellationType,
} from '../../dist/chaos/engines/simulated/messages.js';
import { Outstanding } from '../../dist/chaos/engines/simulated/outstanding.js';
import { WorkflowService } from '../../dist/chaos/engines/simulated/workflow-service.js';

test('a query that failed is an error, although an empty success came with it', async () => {
  const query = async () => ({ succeeded: {}, failed: { message: 'no such handler' } });
  const service = new WorkflowService({ find: () => ({ open: true, tasks: { query } }) }, 'queue');
  await expect(service.queryWorkflow({ execution: {}, query: {} })).rejects.toMatchObject({
    code: 3,
    details: 'no such handler',
  });
});

const activity = (type) => [
  { scheduleActivity: { seq: 1, cancellationType: ActivityCancellationType[type] } },
  { requestCancelActivity: { seq: 1 } },
];
const child = (type) => [
  { startChildWorkflowExecution: { seq: 1, cancellationType: ChildWorkflowCancellationType[type] } },
  { cancelChildWorkflowExecution: { childWorkflowSeq: 1 } },
];

test.each([
  ['an activity', 'ABANDON', true, activity],
  ['an activity', 'TRY_CANCEL', false, activity],
  ['a child', 'ABANDON', true, child],
  ['a child', 'TRY_CANCEL', true, child],
  ['a child', 'WAIT_CANCELLATION_COMPLETED', false, child],
])('cancelling %s with %s is left to Temporal: %s', (_, type, left, commandsOf) => {
  const declines = (abandonsSafely) => {
    const outstanding = new Outstanding(abandonsSafely);
    try {
      for (const command of commandsOf(type)) outstanding.take(command, { commands: [], jobs: [] });
      return false;
    } catch ({ message }) {
      return message.endsWith('is simulated only on SDK 1.28') || message;
    }
  };
  expect([declines(false), declines(true)]).toEqual([left, false]);
});
