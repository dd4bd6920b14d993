import type pg from 'pg';
import { checkConnectionString, requireWholeNumbers } from '../check-options.js';
import { createDatabase } from '../database/create-database.js';
import { DISCARDED } from '../events/cloud-event.js';
import { failureOf } from '../events/failure.js';
import { observeBacklog, outcomeCounter } from '../events/metrics.js';
import { traceSending } from '../events/tracing.js';
import { startLoop } from '../loop.js';
import type { Loop, LoopOptions } from '../loop.js';
import { withDeadlines } from './deadlines.js';
import { httpPublisher } from './http-publisher.js';
import type { Publisher } from './publisher.js';
import { eventOf, RelaySession } from './relay-session.js';
import type { Run, RunReport } from './relay-session.js';
import { NOTHING, Slots } from './slots.js';
import type { Wanted } from './slots.js';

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
  checkConnectionString('database', config.connectionString);
  const session = new RelaySession(config, () => loop.wake());
  const underWay = new Set<Promise<void>>();
  const reports: RunReport[] = [];
  const slots = new Slots({ concurrency, timeoutMs, intervalMs });
  const count = outcomeCounter('saga_chaos.outbox.events', 'What became of each try at an event');
  // It connects only if metrics are collected. Counting a large backlog on the session would hold up delivery.
  const observed = createDatabase({ ...config, max: 1 });
  const stopObserving = observeBacklog(observed, null, onError);
  const inTime = withDeadlines(timeoutMs);
  let pruneAt = 0;
  let stopping: Promise<void> | undefined;

  /** `lastStart` leaves the last publish its whole deadline within the lease. */
  async function send({ stream, lease, first, entries, lane }: Run, lastStart: number): Promise<RunReport> {
    const report: RunReport = { stream, lease, first, next: first, retry_ms: 0 };
    for (const entry of entries) {
      const began = performance.now();
      if (stopping || began > lastStart) break;
      const event = eventOf(entry);
      try {
        await traceSending(event, () => inTime((signal) => publisher.publish(event, signal)));
        slots.delivered();
        count('delivered');
      } catch (cause) {
        const { error, retryMs } = failureOf(cause, entry.attempts, retryDelayMs);
        if (retryMs !== null || event.type !== DISCARDED) {
          if (retryMs !== null) slots.failed(lane, began, performance.now());
          count(retryMs === null ? 'dead-letter' : 'failed');
          const fate = retryMs === null ? 'is now a dead letter' : 'will be sent again';
          onError(new Error(`The event ${event.id} (${event.type}) ${fate}: ${error}`, { cause }));
          return { ...report, error, retry_ms: retryMs };
        }
      }
      report.next++;
    }
    return report;
  }

  async function exchange(wanted: Wanted): Promise<boolean> {
    const lastStart = performance.now() + timeoutMs;
    const told = reports.length;
    const { runs, more } = await session.exchange(reports, wanted, 2 * timeoutMs);
    reports.splice(0, told);
    const now = performance.now();
    for (const run of runs) {
      const sending = slots.take(run.lane, now).then(async () => {
        const report = await send(run, lastStart);
        slots.free(run.lane, report.next > report.first, performance.now());
        reports.push(report);
        underWay.delete(sending);
        loop.wake();
      });
      underWay.add(sending);
    }
    return more;
  }

  const loop = startLoop(options, async () => {
    const more = await exchange(slots.wanted(performance.now()));
    if (performance.now() < pruneAt) return more;
    // Set first, so that pruning that fails does not hold up delivery.
    pruneAt = performance.now() + Math.min(keepMs, PRUNE_EVERY_MS);
    if (await session.prune(keepMs)) pruneAt = 0;
    return more || pruneAt === 0;
  });

  async function stop(): Promise<void> {
    stopObserving();
    await loop.stop();
    await Promise.all(underWay);
    if (reports.length > 0) await exchange(NOTHING).catch(onError);
    session.close();
    await observed.destroy();
    await publisher.close?.();
  }
  return { stop: () => (stopping ??= stop()) };
}
