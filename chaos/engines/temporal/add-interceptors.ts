// Puts the harness's interceptors into a bundle that the project made itself, with whatever settings it needs.
import { createRequire } from 'node:module';
import { dirname, sep } from 'node:path';
import { build } from 'esbuild';
import { bundledFiles } from '../../core/source-map.js';

/** The SDK's entry module has this, and webpack gives that module the bundle's own `require`. */
const ENTRY = 'exports.importInterceptors = function importInterceptors() {';
const MAP = '//# sourceMappingURL=data:';
const PACKAGES = ['@temporalio/workflow', '@temporalio/common'];

/** Our interceptors have to share the bundle's copy of the SDK. */
function moduleId(bundle: string, name: string): string | undefined {
  return new RegExp(`^/\\*\\*\\*/ "([^"]*/${name}/lib/index\\.js)"`, 'm').exec(bundle)?.[1];
}

/** A minified bundle has lost the names that this goes by. */
export function takesInterceptors(bundle: string): boolean {
  return bundle.includes(ENTRY) && bundle.includes(MAP) && PACKAGES.every((name) => moduleId(bundle, name));
}

/** A worker runs only a bundle of its own SDK, and a harness that is installed outside the project has another. */
export function hasOurSdk(bundle: string): boolean {
  const ours = dirname(dirname(createRequire(import.meta.url).resolve(PACKAGES[0]!)));
  return bundledFiles(bundle).some(([file]) => file.startsWith(ours + sep));
}

/** `before` and `after` are the files of those that go before and after the bundle's own. No line of it moves. */
export async function addInterceptors(bundle: string, before: string[], after: string[]): Promise<string> {
  if (!takesInterceptors(bundle))
    throw new Error("the worker's bundle is minified or has no source map. Remove bundleFromWorker.");
  const list = (files: string[]): string => files.map((file) => `require(${JSON.stringify(file)}),`).join('');
  const { outputFiles } = await build({
    stdin: {
      contents: `exports.around = (own) => [${list(before)} ...own(), ${list(after)}];`,
      resolveDir: '/',
    },
    ...{ bundle: true, write: false, format: 'cjs', external: PACKAGES, logLevel: 'silent' },
  });
  const ids = Object.fromEntries(PACKAGES.map((name) => [name, moduleId(bundle, name)]));
  // The code is evaluated for each workflow, so that each has state of its own in those modules.
  const addition = `
    ((own) => {
      __TEMPORAL__.importInterceptors = () => {
        const exports = {};
        const require = (name) => __TEMPORAL__.sagaChaosRequire(${JSON.stringify(ids)}[name]);
        ${outputFiles[0]!.text}
        return exports.around(own);
      };
    })(__TEMPORAL__.importInterceptors);
`;
  const end = bundle.lastIndexOf(MAP);
  const code = bundle
    .slice(0, end)
    .replace(ENTRY, `exports.sagaChaosRequire = __webpack_require__; ${ENTRY}`);
  return code + addition + bundle.slice(end);
}
