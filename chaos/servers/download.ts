import { createHash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { EnvHttpProxyAgent, fetch } from 'undici';

const DOWNLOAD_MS = 600_000;
const CHUNK_BYTES = 65_536;

/** Goes through the proxy that `HTTPS_PROXY` or `HTTP_PROXY` names, which Node's own `fetch` would ignore. */
export async function download(url: string): Promise<Buffer> {
  const dispatcher = new EnvHttpProxyAgent();
  try {
    const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(DOWNLOAD_MS) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (cause) {
    throw new Error(`could not download ${url}`, { cause });
  } finally {
    await dispatcher.destroy();
  }
}

export async function downloadChecked(url: string, sha256: string): Promise<Buffer> {
  const bytes = await download(url);
  if (createHash('sha256').update(bytes).digest('hex') !== sha256)
    throw new Error(`${url} does not match its checksum`);
  return bytes;
}

/** bzip2 is decoded on this thread, and the timer that keeps the install's lock alive has to run meanwhile. */
async function* inChunks(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    yield await setImmediate(bytes.subarray(start, start + CHUNK_BYTES));
}

/** Takes one file out of a `.tar.gz` or a `.tar.bz2`, to the same path under `folder`. */
export async function unpack(archive: Buffer, file: string, folder: string): Promise<void> {
  const [{ extract }, { default: bunzip2 }] = await Promise.all([import('tar'), import('unbzip2-stream')]);
  await mkdir(folder, { recursive: true });
  const source = Readable.from(inChunks(archive));
  const files = extract({ cwd: folder, strict: true, preserveOwner: false }, [file]);
  const isBzip2 = archive.toString('latin1', 0, 3) === 'BZh';
  await (isBzip2 ? pipeline(source, bunzip2(), files) : pipeline(source, files));
}
