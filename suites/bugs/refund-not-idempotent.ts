import { defineSuite } from '../../chaos/index.js';
import { withKey } from '../shop/variants.js';

// The steps have keys, but the refund was forgotten.
export default defineSuite(withKey('refund', () => undefined));
