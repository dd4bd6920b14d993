import { CancellationScope, proxyActivities } from '@temporalio/workflow';

type Activities = Record<string, (order: string, item: number) => Promise<void>>;

const steps = proxyActivities<Activities>({ startToCloseTimeout: '1 minute', retry: { maximumAttempts: 3 } });
const undos = proxyActivities<Activities>({ startToCloseTimeout: '1 minute' });

/** Runs the named steps in order. If one fails, it undoes that one and all before it. */
export async function longSaga(order: string, names: string[]): Promise<void> {
  let begun = 0;
  try {
    for (const name of names) await steps[name]!(order, begun++);
  } catch (error) {
    await CancellationScope.nonCancellable(async () => {
      while (begun-- > 0) await undos[`${names[begun]}Undo`]!(order, begun);
    });
    throw error;
  }
}
