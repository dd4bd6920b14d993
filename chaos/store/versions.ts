import { createRequire } from 'node:module';

const versionOf = (manifest: string): string =>
  (createRequire(import.meta.url)(manifest) as { version: string }).version;

export const VERSION = versionOf('../../../package.json');

export function versions(): Record<'sagaChaos' | 'node' | 'temporalSdk', string> {
  return {
    sagaChaos: VERSION,
    node: process.versions.node,
    temporalSdk: versionOf('@temporalio/worker/package.json'),
  };
}
