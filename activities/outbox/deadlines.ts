import { setMaxListeners } from 'node:events';

interface Deadline {
  /** The millisecond in which its publishes began. */
  began: number;
  controller: AbortController;
  timer: NodeJS.Timeout;
  /** How to fail each publish that is under way. */
  open: Set<(error: Error) => void>;
}

/**
 * Returns the function that runs a publish under its deadline. Those that begin in the same millisecond share a
 * timer and a signal, as making those for each one would take a sixth of a busy relay's time.
 */
export function withDeadlines(
  timeoutMs: number,
): (publish: (signal: AbortSignal) => Promise<unknown>) => Promise<unknown> {
  let latest: Deadline | undefined;

  function deadlineOf(began: number): Deadline {
    if (latest?.began === began) return latest;
    const [controller, open] = [new AbortController(), new Set<(error: Error) => void>()];
    setMaxListeners(Infinity, controller.signal);
    const timer = setTimeout(() => {
      const error = new Error(`There was no acknowledgement within ${timeoutMs} ms`);
      // Rejected here as well, since a publisher may ignore its signal.
      for (const reject of open) reject(error);
      controller.abort(error);
    }, timeoutMs);
    return (latest = { began, controller, timer, open });
  }

  return (publish) => {
    const deadline = deadlineOf(Math.floor(performance.now()));
    let fail: (error: Error) => void;
    return new Promise((resolve, reject) => {
      deadline.open.add((fail = reject));
      publish(deadline.controller.signal).then(resolve, reject);
    }).finally(() => {
      deadline.open.delete(fail);
      if (deadline.open.size > 0) return;
      clearTimeout(deadline.timer);
      if (latest === deadline) latest = undefined;
    });
  };
}
