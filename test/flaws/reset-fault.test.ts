import { expect, test } from 'vitest';
import { resetTo, TemporalWorkflow } from '../../dist/chaos/engines/temporal/workflow-control.js';
import { sagaBed } from '../support/saga-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();

test('a reset passes over an open workflow task that began as the one before it completed', async () => {
  const { client } = await sagaBed(host);
  const { workflowService } = client;
  await client.workflow.start('unserved', {
    workflowId: 'w',
    taskQueue: 'by-hand',
    workflowTaskTimeout: '2m',
  });
  const { taskToken } = await client.withDeadline(Date.now() + 60_000, () =>
    workflowService.pollWorkflowTaskQueue({
      namespace: 'default',
      taskQueue: { name: 'by-hand' },
    }),
  );
  const { workflowTask } = await workflowService.respondWorkflowTaskCompleted({
    ...{ namespace: 'default', taskToken },
    ...{ forceCreateNewWorkflowTask: true, returnNewWorkflowTask: true },
  });
  const workflow = new TemporalWorkflow(client, 'w');
  await expect(
    resetTo(client, await workflow.handle.describe(), workflowTask.startedEventId, 'test'),
  ).rejects.toThrow('boundary');
  expect(await workflow.reset('latest')).toEqual({ event: '3', newRun: true });
});
