import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { downloadChecked } from './download.js';

const CENTRAL = 'https://repo.maven.apache.org/maven2';
const AT_ONCE = 6;

/** Each line of `jars` is `group:artifact:version`, a space, and the jar's SHA-256. */
export async function downloadJars(jars: string, folder: string, repository = CENTRAL): Promise<void> {
  await mkdir(folder, { recursive: true });
  const limit = pLimit(AT_ONCE);
  const downloads = jars
    .trim()
    .split('\n')
    .map((line) =>
      limit(async () => {
        const [group, artifact, version, sha256] = line.split(/[: ]/);
        const url = `${repository}/${group!.replaceAll('.', '/')}/${artifact}/${version}/${artifact}-${version}.jar`;
        await writeFile(join(folder, basename(url)), await downloadChecked(url, sha256!));
      }),
    );
  // A failed install's folder is removed, so nothing may still be writing to it.
  await Promise.allSettled(downloads);
  await Promise.all(downloads);
}
