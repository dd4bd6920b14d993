import { workflowKind } from './workflow-kind.js';

/** The saga is started with a short execution time-out, and the attempt is held until that has passed. */
export const executionTimeout = workflowKind({
  name: 'execution-timeout',
  description: 'The workflow reaches its execution time-out, so that none of its code runs again.',
  decisive: true,
  persists: true,
  optIn: () => true,
  ignoresInput: () => true,
  // A time-out cannot be set later, so it is a guess at when the point is reached, and grows with each try.
  executionTimeoutMs: (tries) => 3000 * 3 ** tries,
  async inject(context) {
    context.workflow.timeOutNow?.();
    await Promise.race([context.workflow.closed, context.over]);
    if ((await context.workflow.status()) === 'timed-out') return context.fired('the workflow timed out');
    // The activity's own time-outs ran out first, and the saga ended some other way.
    context.unreachable();
  },
});
