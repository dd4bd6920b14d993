import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheFolder } from '../stack/install.js';
import { versions } from '../versions.js';
import { bundle } from './bundle.js';

const SOURCES = ['batch-workflow.js', '../share/shared-workflows.js'].map(
  (file) => new URL(file, import.meta.url),
);

/** The harness's own workflows, which change only with it or with the SDK. */
export async function batchBundle(): Promise<string> {
  const hash = createHash('sha256').update(versions().temporalSdk);
  for (const source of SOURCES) hash.update(await readFile(source));
  const file = join(cacheFolder(), `batch-${hash.digest('hex').slice(0, 16)}.js`);
  const cached = await readFile(file, 'utf8').catch(() => undefined);
  if (cached) return cached;

  const code = await bundle({ workflowsPath: fileURLToPath(SOURCES[0]!) });
  // Under a name of its own first, since runs start side by side. A cache that cannot be written only costs time.
  const part = `${file}.${randomUUID()}`;
  await mkdir(cacheFolder(), { recursive: true })
    .then(() => writeFile(part, code))
    .then(() => rename(part, file))
    .catch(() => {});
  return code;
}
