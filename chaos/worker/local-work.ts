import { statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The harness's own loader keeps what it has compiled there, also when an activity imports a module late. */
const LOADER_CACHE = join(tmpdir(), 'tsx-');

function isFile(path: string): boolean {
  try {
    return !path.startsWith('/dev/') && statSync(path).isFile();
  } catch {
    return false;
  }
}

/** What one run of an activity's code has done beside its calls. */
export class LocalWork {
  startedProcess = false;
  /** Whether each was there before. */
  private readonly files = new Map<string, boolean>();

  touch(file: unknown): void {
    if (typeof file !== 'string' && !(file instanceof URL) && !Buffer.isBuffer(file)) return;
    const path = resolve(file instanceof URL ? fileURLToPath(file) : String(file));
    if (!this.files.has(path) && !path.startsWith(LOADER_CACHE)) this.files.set(path, isFile(path));
  }

  /** A file that it made and removed again is no change. */
  get changedSomething(): boolean {
    return this.startedProcess || [...this.files].some(([path, wasThere]) => wasThere || isFile(path));
  }
}
