import { workflowKind } from './workflow-kind.js';

export const terminate = workflowKind({
  name: 'terminate',
  decisive: true,
  optIn: () => true,
  async act(workflow) {
    await workflow.terminate('saga-chaos fault');
    return (await workflow.describe()).status.name === 'TERMINATED'
      ? 'the workflow was terminated'
      : undefined;
  },
});
