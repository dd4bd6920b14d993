import { expect, test } from 'vitest';
import { undelivered } from '../../dist/chaos/engines/temporal/stuck.js';

const info = { workflowId: 'w', activityId: '3' };
const pending = [{ activityId: '3', activityType: { name: 'refund' } }];

test.each([
  ['a retry that never comes', pending, [{ info, failed: true }], expect.stringContaining('refund')],
  ['a first attempt that never comes', pending, [], expect.stringContaining('refund')],
  [
    'an attempt that does not return',
    pending,
    [
      { info, failed: true },
      { info, open: true },
    ],
    undefined,
  ],
  ['one that was left to be completed from outside', pending, [{ info, failed: false }], undefined],
  ['a workflow that waits for a signal', [], [{ info, failed: true }], undefined],
])("whether a silence is Temporal's: %s", (_, pendingActivities, attempts, expected) => {
  expect(undelivered([{ workflowId: 'w', raw: { pendingActivities } }], { attempts })).toEqual(expected);
});
