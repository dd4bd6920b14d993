import { defineSuite } from '../../chaos/index.js';
import { withWorkflow } from '../shop/variants.js';

export default defineSuite(withWorkflow(new URL('workflows/compensation-needs-result.js', import.meta.url)));
