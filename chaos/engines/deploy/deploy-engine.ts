import pLimit from 'p-limit';
import type { Engine, Saga, SagaObserver, TrialWorker } from '../../trial/engine.js';
import { LiveDeploy } from '../../trial/live-deploy.js';
import type { LiveTrial } from '../../trial/live-trial.js';
import type { TaskSwitch } from './task-switch.js';

/** The earlier code's worker and the working tree's, behind one switch. */
export interface WorkerPair {
  old: TrialWorker;
  current: TrialWorker;
  /** Makes a saga that both of them report to. */
  saga(id: string, observer: SagaObserver): Saga;
  /** Hears whether a trial has them to itself. */
  lend?(alone: boolean): void;
}

/** Runs each saga on the old worker until its plan's deploy, and on the current one from then on. */
export function deployEngine(pair: WorkerPair, tasks: TaskSwitch): Engine {
  const { old, current } = pair;
  const both = (alone: boolean): TrialWorker => ({
    ...{ alone, taskQueue: current.taskQueue, links: current.links },
    start: () => Promise.all([old.start(), current.start()]),
    kill: async (crash?: string) => void (await Promise.all([old.kill(crash), current.kill(crash)])),
    cutOff: () => current.cutOff(),
    eachLink: (watcher) => current.eachLink(watcher),
    traffic: (proxy) => current.traffic(proxy),
    heldResources: async (...given) => (await old.heldResources(...given), current.heldResources(...given)),
    health: () => current.health(),
  });
  const workers = { shared: both(false), alone: both(true) };
  const [door, underWay] = [pLimit(1), new Set<Promise<unknown>>()];

  return {
    name: 'temporal',
    async withWorker(alone, work) {
      const worker = alone ? workers.alone : workers.shared;
      // A trial that needs them alone keeps the door shut until it is over.
      const { working } = await door(async () => {
        if (alone) await Promise.allSettled(underWay);
        pair.lend?.(alone);
        await worker.start();
        const working = work(worker);
        const over: Promise<unknown> = Promise.allSettled([working]).then(() => underWay.delete(over));
        underWay.add(over);
        if (alone) await over;
        return { working };
      });
      return working;
    },
    saga(id, _, observer) {
      const forget = tasks.add(id, new LiveDeploy(observer as LiveTrial));
      const saga = pair.saga(id, observer);
      const close = saga.close.bind(saga);
      return Object.assign(saga, { close: (rest) => close(rest).finally(forget) } satisfies Partial<
        typeof saga
      >);
    },
  };
}
