import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** The package.json that a file belongs to. */
export function nearestManifest(file: string): string | undefined {
  const folder = dirname(file);
  const manifest = join(folder, 'package.json');
  if (existsSync(manifest)) return manifest;
  return folder === file ? undefined : nearestManifest(folder);
}

export function isEsModule(file: string): boolean {
  if (/\.[cm][jt]s$/.test(file)) return /\.m.s$/.test(file);
  const manifest = nearestManifest(file);
  return manifest !== undefined && (createRequire(file)(manifest) as { type?: string }).type === 'module';
}
