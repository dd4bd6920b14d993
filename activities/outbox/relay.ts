import type pg from 'pg';
import { requireWholeNumbers } from '../check-options.js';
import { DISCARDED } from '../events/cloud-event.js';
import type { CloudEvent } from '../events/cloud-event.js';
import { failureOf } from '../events/failure.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { httpPublisher } from './http-publisher.js';
import type { Publisher } from './publisher.js';
import { RelaySession } from './relay-session.js';
import type { Run, RunReport } from './relay-session.js';

export interface RelayOptions extends LoopOptions {
  /** A connection string, or pg's options. The relay keeps one connection of its own. */
  database: string | pg.ClientConfig;
  /** A URL to post to, or any other publisher. */
  to: string | Publisher;
  /** How many subjects are under way at once. @default 100 */
  concurrency?: number;
  /** The deadline of one publish. A subject's lease lasts twice as long. @default 5000 */
  timeoutMs?: number;
  /** The first wait after a failure. It doubles, up to 30 s. @default 500 */
  retryDelayMs?: number;
  /** A delivered event is deleted once it is this old. Until then it can be sent again. @default 7 days */
  keepMs?: number;
}

const WEEK_MS = 7 * 24 * 3_600_000;
const PRUNE_EVERY_MS = 60_000;

/** Publishes the outbox at least once, and each subject's events in order. Any number can run at once. */
export function startRelay(options: RelayOptions): Loop {
  const { database, to, concurrency = 100, timeoutMs = 5000, retryDelayMs = 500, keepMs = WEEK_MS } = options;
  const { intervalMs = 1000, onError = console.error } = options;
  requireWholeNumbers({ concurrency, timeoutMs, retryDelayMs, intervalMs });

  const publisher = typeof to === 'string' ? httpPublisher(to) : to;
  const config = typeof database === 'string' ? { connectionString: database } : database;
  const session = new RelaySession(config, () => loop.wake());
  const underWay = new Set<Promise<void>>();
  const reports: RunReport[] = [];
  let [failuresInARow, restUntil, pruneAt] = [0, 0, 0];
  let stopping: Promise<void> | undefined;

  function publish(event: CloudEvent): Promise<unknown> {
    const deadline = new AbortController();
    let timer: NodeJS.Timeout;
    return new Promise((resolve, reject) => {
      // Rejected here as well, since a publisher may ignore its signal.
      timer = setTimeout(() => {
        const error = new Error(`There was no acknowledgement within ${timeoutMs} ms`);
        reject(error);
        deadline.abort(error);
      }, timeoutMs);
      publisher.publish(event, deadline.signal).then(resolve, reject);
    }).finally(() => clearTimeout(timer));
  }

  /** `lastStart` leaves the last publish its whole deadline within the lease. */
  async function send({ stream, lease, first, entries }: Run, lastStart: number): Promise<RunReport> {
    const report: RunReport = { stream, lease, first, next: first, retry_ms: 0 };
    for (const { event, attempts } of entries) {
      if (stopping || performance.now() > lastStart) break;
      try {
        await publish(event);
        failuresInARow = 0;
      } catch (cause) {
        const { error, retryMs } = failureOf(cause, attempts, retryDelayMs);
        if (retryMs !== null || event.type !== DISCARDED) {
          // In an outage, a large backlog would otherwise be thrown at the receiver as fast as it can fail.
          if (retryMs !== null && ++failuresInARow >= concurrency) restUntil = performance.now() + intervalMs;
          const fate = retryMs === null ? 'is now a dead letter' : 'will be sent again';
          onError(new Error(`The event ${event.id} (${event.type}) ${fate}: ${error}`, { cause }));
          return { ...report, error, retry_ms: retryMs };
        }
      }
      report.next++;
    }
    return report;
  }

  async function exchange(wanted: number): Promise<boolean> {
    const lastStart = performance.now() + timeoutMs;
    const told = reports.length;
    const { runs, more } = await session.exchange(reports, wanted, 2 * timeoutMs);
    reports.splice(0, told);
    for (const run of runs) {
      const sending = send(run, lastStart).then((report) => {
        reports.push(report);
        underWay.delete(sending);
        loop.wake();
      });
      underWay.add(sending);
    }
    return more;
  }

  const loop = startLoop(options, async () => {
    const resting = failuresInARow >= concurrency && performance.now() < restUntil;
    const more = await exchange(resting ? 0 : concurrency - underWay.size);
    if (performance.now() < pruneAt) return more;
    // Set first, so that pruning that fails does not hold up delivery.
    pruneAt = performance.now() + Math.min(keepMs, PRUNE_EVERY_MS);
    if (await session.prune(keepMs)) pruneAt = 0;
    return more || pruneAt === 0;
  });

  async function stop(): Promise<void> {
    await loop.stop();
    await Promise.all(underWay);
    if (reports.length > 0) await exchange(0).catch(onError);
    session.close();
    await publisher.close?.();
  }
  return { stop: () => (stopping ??= stop()) };
}
