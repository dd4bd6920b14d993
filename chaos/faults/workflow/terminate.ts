import { workflowKind } from './workflow-kind.js';

export const terminate = workflowKind({
  name: 'terminate',
  description: 'The workflow is terminated, so that none of its code runs again.',
  decisive: true,
  optIn: () => true,
  ignoresInput: () => true,
  async inject(context) {
    if (!(await context.workflow.terminate())) context.unreachable();
    else if ((await context.workflow.status()) === 'terminated') context.fired('the workflow was terminated');
  },
});
