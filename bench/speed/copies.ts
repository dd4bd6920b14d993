// The hand-written order saga, with COPIES of its one input: ten times the trials, in the same mix.
import { defineSuite } from '../../chaos/index.js';
import { orderInput } from '../../suites/shop/shop-suite.js';
import { handWritten } from '../../suites/shop/variants.js';

const names = Array.from({ length: Number(process.env.COPIES) }, (_, index) => `copy-${index}`);

export default defineSuite({
  ...handWritten,
  inputs: Object.fromEntries(names.map((name) => [name, orderInput('completed')])),
});
