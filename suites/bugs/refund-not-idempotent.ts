import { defineSuite } from '../../chaos/index.js';
import { withKeys } from '../shop/variants.js';

// The steps have keys, but the refund was forgotten.
export default defineSuite(withKeys({ refund: () => undefined }));
