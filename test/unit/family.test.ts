import { expect, test } from 'vitest';
import { inTransit, isIdle } from '../../dist/chaos/engines/temporal/family.js';

const [TERMINATE, ABANDON, REQUEST_CANCEL] = [1, 2, 3];
const workflow = (workflowId, name, raw = {}) => ({ workflowId, status: { name }, historyLength: 5, raw });

test.each([
  ['RUNNING', 'RUNNING', TERMINATE, false, false],
  ['RUNNING', 'COMPLETED', TERMINATE, false, true],
  ['COMPLETED', 'RUNNING', TERMINATE, false, true],
  ['COMPLETED', 'RUNNING', REQUEST_CANCEL, false, true],
  ['COMPLETED', 'RUNNING', REQUEST_CANCEL, true, false],
  ['COMPLETED', 'RUNNING', ABANDON, false, false],
  ['COMPLETED', 'TERMINATED', TERMINATE, false, false],
])(
  'parent %s, child %s, policy %i, cancelled %s: news on its way is %s',
  (parent, child, parentClosePolicy, cancelRequested, expected) => {
    const all = [
      workflow('parent', parent, {
        pendingChildren: [{ workflowId: 'child', runId: 'r', parentClosePolicy }],
      }),
      workflow('child', child, { workflowExtendedInfo: { cancelRequested } }),
    ];
    expect(inTransit(all)).toBe(expected);
  },
);

test('a run that has had no task is not idle', () => {
  expect([5, 1].map((historyLength) => isIdle({ historyLength, raw: {} }))).toEqual([true, false]);
});
