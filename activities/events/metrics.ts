// The API has no stand-in meter that a provider could take over later, so these are made when a loop starts.
import { metrics } from '@opentelemetry/api';
import type { BatchObservableCallback } from '@opentelemetry/api';
import type { Kysely } from 'kysely';
import { backlogOf } from './backlog.js';

/** Counts outcomes, such as `delivered`. */
export function outcomeCounter(
  name: string,
  description: string,
  consumer?: string,
): (outcome: string) => void {
  const counter = metrics.getMeter('saga-chaos').createCounter(name, { description, unit: '{event}' });
  const own = consumer === undefined ? {} : { 'saga_chaos.consumer': consumer };
  return (outcome) => counter.add(1, { ...own, 'saga_chaos.outcome': outcome });
}

/**
 * Reports the backlog of a consumer's inbox, or with `null` of the outbox, until the result is called. The database
 * is asked only when metrics are collected.
 */
export function observeBacklog<Tables>(
  db: Kysely<Tables>,
  consumer: string | null,
  onError: (error: unknown) => void,
): () => void {
  const meter = metrics.getMeter('saga-chaos');
  const prefix = `saga_chaos.${consumer === null ? 'outbox' : 'inbox'}`;
  const gauges = [
    ['lag', 's', 'The age of the oldest waiting event'],
    ['waiting', '{event}', 'Events that are waiting, dead letters included'],
    ['dead_letters', '{event}', 'Events that were rejected for good'],
  ].map(([name, unit, description]) =>
    meter.createObservableGauge(`${prefix}.${name}`, { unit, description }),
  );

  const observe: BatchObservableCallback = async (result) => {
    try {
      const { oldestMs, waiting, deadLetters, database } = await backlogOf(db, consumer);
      const attributes = {
        'db.namespace': database,
        ...(consumer !== null && { 'saga_chaos.consumer': consumer }),
      };
      for (const [index, value] of [oldestMs / 1000, waiting, deadLetters].entries())
        result.observe(gauges[index]!, value, attributes);
    } catch (cause) {
      onError(new Error('Could not read the backlog for its metrics', { cause }));
    }
  };
  meter.addBatchObservableCallback(observe, gauges);
  return () => meter.removeBatchObservableCallback(observe, gauges);
}
