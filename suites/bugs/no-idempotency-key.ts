import { defineSuite } from '../../chaos/index.js';
import { withKeys } from '../shop/variants.js';

// The charge carries no key, so each retry is a new charge.
export default defineSuite(withKeys({ pay: () => undefined }));
