import { defineSuite } from '../../chaos/index.js';
import { withWorkflow } from '../shop/variants.js';

export default defineSuite(withWorkflow(new URL('workflows/plain-error-in-workflow.js', import.meta.url)));
