import { NativeConnection, Worker } from '@temporalio/worker';
import { wire } from './desk';

const sharing = (activities: object) => ({
  name: 'desk',
  configureWorker: (options: { activities?: object }) => ({
    ...options,
    activities: { ...options.activities, ...activities },
  }),
});

async function main() {
  const { psi, ...activities } = wire();
  const connection = await NativeConnection.connect({ address: '127.0.0.1:1' });
  const workflowsPath = require.resolve('./workflows');
  await (
    await Worker.create({
      connection,
      workflowsPath,
      activities,
      taskQueue: 'desk',
      plugins: [sharing({ psi })],
    })
  ).run();
}

if (require.main === module) void main();
