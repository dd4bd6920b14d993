import type { Suite, World } from '../../suite/suite.js';
import type { Servers } from '../../suite/contexts.js';
import { FreshData, type Copy } from '../../trial/stores/fresh-data.js';
import { expand } from '../set-up-world.js';
import { urlsIn, type SuiteStores } from './suite-stores.js';

/** Gives nothing for a suite that has no store, or that has turned this off. */
export function freshDataFor(
  definition: Suite,
  stores: SuiteStores,
  world: Servers & World,
): FreshData | undefined {
  if (!stores.watch || definition.freshData === false) return undefined;
  return new FreshData({
    save: () => stores.save(),
    uncopied: stores.uncopied,
    async copy() {
      const copy = await stores.copy();
      const env = { ...copy.env, ...expand(definition.env ?? {}, copy.env) };
      const save: Copy['save'] = () => copy.seedRest().then(() => copy.save());
      return { stores: copy.watch!, world: { ...world, ...urlsIn(copy.env), env }, save };
    },
  });
}
