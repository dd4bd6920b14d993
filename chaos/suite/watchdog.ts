// Code that spins in this process keeps it from hearing signals and timers. Only another thread can notice.
import { url as inspectorUrl } from 'node:inspector';
import { Worker as Thread } from 'node:worker_threads';

const TICK_MS = 250;
const MOST_MS = 10_000;
const HANDLER = 'saga-chaos.blocked';

/** The inspector can run a function in a thread that never yields. Ticks are counted, as a busy machine delays both threads. */
const WATCHER = `
const { workerData: ticks } = require('node:worker_threads');
setInterval(() => {
  if (Atomics.load(ticks, 1) === 0 || Atomics.add(ticks, 0, 1) !== ${MOST_MS / TICK_MS}) return;
  const session = new (require('node:inspector').Session)();
  session.connectToMainThread();
  session.post('Runtime.evaluate', { expression: 'globalThis[Symbol.for("${HANDLER}")]()' });
}, ${TICK_MS});`;

/** The ticks since this thread last ran a timer, and how many of the suite's functions are under way. */
const ticks = new Int32Array(new SharedArrayBuffer(8));
const underWay = new Set<{ name: string }>();

/** `end` runs inside the code that spins, so it has to end the process without waiting for anything. */
export function startWatchdog(end: (error: Error) => void): void {
  if (inspectorUrl() !== undefined) return;
  setInterval(() => Atomics.store(ticks, 0, 0), TICK_MS).unref();
  Reflect.set(globalThis, Symbol.for(HANDLER), () => {
    const names = [...new Set([...underWay].map(({ name }) => name))].join(' or ');
    end(
      new Error(
        `${names} kept the process busy for ${MOST_MS / 1000} s without a pause. Look for an endless loop`,
      ),
    );
  });
  new Thread(WATCHER, { eval: true, workerData: ticks, execArgv: [] }).unref();
}

/** Runs one of the suite's functions where the watchdog can name it. */
export async function watched<T>(name: string, call: () => T | Promise<T>): Promise<T> {
  const entry = { name };
  Atomics.store(ticks, 1, underWay.add(entry).size);
  try {
    return await call();
  } finally {
    underWay.delete(entry);
    Atomics.store(ticks, 1, underWay.size);
  }
}
