// Parallel branches, one of them a child workflow, and activities on a task queue of their own.
import { CancellationScope, executeChild, proxyActivities } from '@temporalio/workflow';

const options = { startToCloseTimeout: '20 minutes', taskQueue: 'cloud' };
const { createDatabase, createBucket } = proxyActivities({ ...options, retry: { maximumAttempts: 2 } });
const { dropDatabase, deleteBucket } = proxyActivities(options);

export async function database(site) {
  await createDatabase(site);
}

export async function provision(site, flawed) {
  const branches = [
    { run: () => executeChild(database, { args: [site] }), undo: () => dropDatabase(site) },
    { run: () => createBucket(site), undo: () => deleteBucket(site) },
  ];
  const results = await Promise.allSettled(branches.map(({ run }) => run()));
  const failure = results.find(({ status }) => status === 'rejected');
  if (!failure) return;

  const toUndo = flawed ? branches.filter((_, index) => results[index].status === 'fulfilled') : branches;
  await CancellationScope.nonCancellable(() => Promise.all(toUndo.map(({ undo }) => undo())));
  throw failure.reason;
}
