import pLimit from 'p-limit';
import type { PutBack } from '../../core/put-back.js';

/** A worker that has a process of its own. */
export interface Restartable {
  start(): Promise<unknown>;
  kill(): Promise<void>;
}

/** One set of a suite's stores, on which one trial runs at a time, each from the same data. */
export class DataSet {
  /** An earlier trial's code may still be running. */
  unsettled = false;
  private readonly turn = pLimit(1);
  private readonly workers = new Set<Restartable>();
  private saving?: Promise<PutBack | undefined>;

  constructor(private readonly saveStores: () => Promise<PutBack | undefined>) {}

  /** Only the first call saves. Gives nothing if the data could not be put back. */
  save(): Promise<PutBack | undefined> {
    return (this.saving ??= this.saveStores());
  }

  use<T>(worker: Restartable, restart: boolean, work: () => Promise<T>): Promise<T> {
    return this.turn(async () => {
      // It may have been killed while this trial waited. What it writes as it starts must not come later.
      await worker.start();
      const putBack = (await this.save())!;
      this.workers.add(worker);
      let stopping: Promise<unknown> | undefined;
      const stopWorkers = async (): Promise<void> =>
        void (await (stopping ??= Promise.all([...this.workers].map((each) => each.kill()))));
      if (this.unsettled || restart) await stopWorkers();
      this.unsettled = false;
      await putBack(stopWorkers);
      if (stopping) {
        await worker.start();
        await putBack(stopWorkers);
      }
      return work();
    });
  }
}
