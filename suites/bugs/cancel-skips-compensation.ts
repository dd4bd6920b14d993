import { defineSuite } from '../../chaos/index.js';
import { withWorkflow } from '../shop/variants.js';

export default defineSuite(withWorkflow(new URL('workflows/cancel-skips-compensation.js', import.meta.url)));
