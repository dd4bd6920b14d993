import { metrics } from '@opentelemetry/api';
import type { ObservableCallback } from '@opentelemetry/api';
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { query } from '../database/query.js';

/** Counts in Postgres, since a saga stays parked across restarts. Returns a function that ends the reporting. */
export function observeParkedSagas<Tables>(
  db: Kysely<Tables>,
  namespace: string,
  onError: (error: unknown) => void,
): () => void {
  const gauge = metrics.getMeter('saga-chaos').createObservableGauge('saga_chaos.sagas.parked', {
    description: 'Sagas that wait for an operator',
    unit: '{saga}',
  });
  const observe: ObservableCallback = (result) =>
    query(
      db,
      sql<{ parked: number }>`
        select count(*) as parked from saga_chaos.sagas
        where namespace = ${namespace} and status = 'needs-attention'`,
    ).then((rows) => result.observe(rows[0]!.parked, { 'temporal.namespace': namespace }), onError);
  gauge.addCallback(observe);
  return () => gauge.removeCallback(observe);
}
