import type { Host } from '../../core/host.js';
import type { Engine } from '../../trial/engine.js';
import type { WorkerProcess } from '../../worker/worker-process.js';
import { TemporalSaga, terminateAll, type SagaOptions } from './temporal-saga.js';
import type { WorkerPool } from './worker-pool.js';

/** Runs sagas on a real Temporal server, and their activities in worker processes. `beside` polls the shared worker's queue too. */
export function temporalEngine(
  host: Host,
  pool: WorkerPool,
  options: SagaOptions,
  beside?: WorkerPool,
): Engine<WorkerProcess> {
  const { client } = options.suite.world;
  host.onClose(() =>
    Promise.all([...pool.sagas.values()].map(({ workflows }) => terminateAll(client, workflows))),
  );
  return {
    name: 'temporal',
    withWorker: (alone, work) => pool.use(alone, work),
    saga(id, worker, observer) {
      const pooled = { id, worker, observer, workflows: new Set([id]) };
      pool.sagas.set(id, pooled);
      beside?.sagas.set(id, { ...pooled, worker: beside.shared });
      return new TemporalSaga(options, pooled, () => (pool.sagas.delete(id), beside?.sagas.delete(id)));
    },
  };
}
