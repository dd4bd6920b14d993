import { activityInfo } from '@temporalio/activity';
import { defineSuite } from '../../chaos/index.js';
import { withKeys } from '../shop/variants.js';

// The key holds the run id, which a reset changes.
export default defineSuite(
  withKeys({ pay: ({ key }) => `${key}-${activityInfo().workflowExecution!.runId}` }),
);
