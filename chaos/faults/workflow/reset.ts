import { workflowKind } from './workflow-kind.js';

/** Before an attempt it goes back to the latest workflow task; after one, to the first, so that all is repeated. */
export const reset = workflowKind({
  name: 'reset',
  description: 'The workflow is reset, so that a new run repeats some of its steps.',
  unknownOutcome: ({ side }) => side === 'after',
  repeats: true,
  optIn: () => true,
  ignoresInput: () => true,
  async inject(context) {
    const done = await context.workflow.reset(context.fault.side === 'after' ? 'first' : 'latest');
    if (!done) context.unreachable();
    else if (done.newRun) context.fired(`a new run began at event ${done.event}`);
  },
});
