import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { explain } from '../core/errors.js';
import type { RunFolder } from './run-folder.js';

/**
 * Holds a run's logs, histories and database outside its folder, where only this user can read them. They cannot be
 * masked as they are written: other programs write most of them, and a secret may show itself only later. A process of
 * its own masks them and moves them into the run's folder when the run ends, even if that is by SIGKILL.
 */
export class RawFolder {
  readonly path = mkdtempSync(join(tmpdir(), 'saga-chaos-raw-'));
  readonly logs = join(this.path, 'logs');
  private readonly mover: ChildProcessByStdio<Writable, null, Readable>;
  private readonly ending: Promise<[string, unknown[]]>;
  private closed = false;

  constructor(private readonly run: RunFolder) {
    for (const part of ['logs', 'histories', 'temporal']) mkdirSync(join(this.path, part));
    const main = fileURLToPath(new URL('move-raw-main.js', import.meta.url));
    // Detached, so that a signal to the run's process group leaves it to do its work.
    this.mover = spawn(process.execPath, [main, this.path, resolve(run.path), String(process.pid)], {
      stdio: ['pipe', 'ignore', 'pipe'],
      env: {},
      detached: true,
    });
    this.ending = Promise.all([text(this.mover.stderr), once(this.mover, 'exit')]);
    this.mover.stdin.on('error', () => {});
    run.secrets.follow((change) => this.mover.stdin.write(`${JSON.stringify(change)}\n`));
  }

  /** After a kill, the files stay where they are until every process that was given this has ended. */
  get hold(): Writable | undefined {
    return this.mover.stdin.writable ? this.mover.stdin : undefined;
  }

  /** A full disk must not keep the run from saying so. */
  readonly log = (line: string): void => {
    const [folder, entry] = this.closed ? [this.run.logs, this.run.secrets.mask(line)] : [this.logs, line];
    try {
      appendFileSync(join(folder, 'harness.log'), `${entry}\n`);
    } catch (error) {
      console.error(`The log could not be written: ${explain(error)}`);
    }
  };

  /** For when the processes that write the files have ended. Resolves once the run's folder has them. */
  async close(): Promise<void> {
    this.run.secrets.readEnvironment();
    this.closed = true;
    this.mover.stdin.end();
    const [said, [code, signal]] = await this.ending;
    if (code !== 0)
      throw new Error(said.trim() || `The masking of its logs ended with ${String(signal ?? code)}`);
  }
}
