import { expect, test } from 'vitest';
import { TemporalWorkflow } from '../../dist/chaos/engines/temporal/workflow-control.js';

const described = (workflowId, name, raw = {}) => ({ workflowId, status: { name }, historyLength: 9, raw });
const workflowWith = (getHandle) => new TemporalWorkflow({ workflow: { getHandle } }, 'parent');

test.each([
  ['RUNNING', '{"seconds":5}'],
  ['CANCELLED', undefined],
])('an attempt that a %s workflow lists has the state %s', async (status, state) => {
  const pendingActivities = [{ activityId: '1', lastStartedTime: { seconds: 5 } }];
  const workflow = workflowWith(() => ({
    describe: async () => described('parent', status, { pendingActivities }),
  }));
  expect(await workflow.attemptState({ workflowId: 'parent', activityId: '1' })).toBe(state);
});

test('a cancellation is waited for until it has gone to the child and back, one hop for each look', async () => {
  const child = { workflowId: 'child', runId: 'r' };
  const asked = { requestCancelExternalWorkflowExecutionInitiatedEventAttributes: {} };
  const answered = { externalWorkflowExecutionCancelRequestedEventAttributes: {} };
  const waiting = described('parent', 'RUNNING', { pendingChildren: [child] });
  const undoing = described('parent', 'RUNNING', {
    pendingActivities: [{ activityType: { name: 'undo' } }],
    workflowExtendedInfo: { cancelRequested: true },
  });
  const hops = [
    { parent: waiting, child: described('child', 'RUNNING'), events: [asked] },
    { parent: waiting, child: described('child', 'RUNNING', { pendingWorkflowTask: {} }) },
    { parent: waiting, child: described('child', 'CANCELLED') },
    { parent: undoing },
  ];
  let looks = -1;
  const now = () => hops[Math.min(looks, hops.length - 1)];
  const workflow = workflowWith((id) => ({
    cancel: async () => ({}),
    describe: async () => ((looks += Number(id === 'parent')), now()[id]),
    fetchHistory: async () => ({ events: now().events ?? [asked, answered] }),
  }));
  expect(await workflow.cancel(true)).toEqual({ recorded: true, pending: ['undo'] });
});
