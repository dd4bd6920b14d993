import { setTimeout as sleep } from 'node:timers/promises';

/** Whether `promise` settled within `ms`. A rejection is passed on. */
export async function within(ms: number, promise: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, ms, false)));
  try {
    return await Promise.race([promise.then(() => true), late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Asks, at first often and then every quarter second, until the answer is yes or `ms` have passed. */
export async function poll(ms: number, check: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = performance.now() + ms;
  for (let pause = 20; !(await check()); pause = Math.min(2 * pause, 250)) {
    if (performance.now() > deadline) return false;
    await sleep(pause);
  }
  return true;
}

export interface Deferred<T> {
  promise: Promise<T>;
  resolve: (value: T) => void;
}

export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void;
  return { promise: new Promise<T>((settle) => (resolve = settle)), resolve };
}

/** Rejects, naming `what`, if the work has not ended within `ms`. */
export async function inTime<T>(ms: number, what: string, work: T): Promise<Awaited<T>> {
  if (await within(ms, Promise.resolve(work))) return await work;
  throw new Error(`${what} did not return within ${ms / 1000} s`);
}

export function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}
