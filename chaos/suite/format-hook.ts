// A module hook that says whether a TypeScript file is ESM. tsx would read package.json for that, and fail on a
// byte order mark, which Node and npm accept.
import type { ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { isEsModule } from './nearest-manifest.js';

export const resolve: ResolveHook = async (specifier, context, next) => {
  const resolved = await next(specifier, context);
  if (!/^file:[^?]*\.tsx?(\?|$)/.test(resolved.url)) return resolved;
  return {
    ...resolved,
    format: resolved.format ?? (isEsModule(fileURLToPath(resolved.url)) ? 'module' : 'commonjs'),
  };
};
