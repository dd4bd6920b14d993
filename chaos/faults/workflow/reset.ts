import { workflowKind } from './workflow-kind.js';

/** Before an attempt it goes back to the latest workflow task; after one, to the first, so that all is repeated. */
export const reset = workflowKind({
  name: 'reset',
  unknownOutcome: ({ side }) => side === 'after',
  repeats: true,
  optIn: () => true,
  async inject(context) {
    const done = await context.workflow.reset(context.fault.side === 'after' ? 'first' : 'latest');
    if (!done) context.unreachable();
    else if (done.newRun) context.fired(`a new run began at event ${done.event}`);
  },
});
