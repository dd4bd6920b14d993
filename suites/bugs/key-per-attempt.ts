import { activityInfo } from '@temporalio/activity';
import { defineSuite } from '../../chaos/index.js';
import { withKeys } from '../shop/variants.js';

// The key holds the attempt's number, so a retry does not look like one.
export default defineSuite(withKeys({ pay: ({ key }) => `${key}-${activityInfo().attempt}` }));
