// Prints how many sagas a second each named workflow runs on the tuned server, with an ordinary worker and no harness.
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import pLimit from 'p-limit';
import { orderActivities } from '../../suites/order/activities/order-activities.js';
import { startPostgres } from '../../chaos/servers/postgres.js';
import { startTemporal } from '../../chaos/servers/temporal.js';
import { startAgentShop } from '../../suites/order/agent-shop.js';
import { libraryEvents } from '../../suites/shop/library-events.js';
import { connect, orderInput } from '../../suites/shop/shop-suite.js';
import type { ServiceUrls } from '../../suites/shop/shop.js';
import { plainActivities } from '../../suites/shop/variants.js';
import { withServers } from '../servers.js';
import { AT_ONCE, rateOf } from './rate.js';

const [count, ...workflows] = process.argv.slice(2);

await withServers(async (host) => {
  const [{ address, namespace }, databaseUrl] = await Promise.all([
    startTemporal(host, host.logFolder),
    startPostgres(host),
  ]);
  const client = new Client({ connection: await Connection.connect({ address }), namespace });
  const servers = { client, databaseUrl, brokerUrl: '', redisUrl: '', env: {} };
  const shop = await startAgentShop(servers);
  const { relay, consumer } = libraryEvents.eventPath!;
  const context = { ...servers, config: undefined, url: '' };
  relay!({ ...context, url: (await consumer(context)) as string });

  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    namespace,
    taskQueue: 'bench',
    workflowsPath: fileURLToPath(new URL('plain-steps.js', import.meta.url)),
    activities: {
      ...orderActivities(connect(databaseUrl), shop.config),
      ...plainActivities(shop.config.services as unknown as ServiceUrls),
    },
  });
  worker.run().catch(host.fail);

  async function runSaga(workflow: string): Promise<void> {
    const workflowId = randomUUID();
    const args = await orderInput('completed').args(workflowId, servers);
    const { outcome } = (await client.workflow.execute(workflow, {
      workflowId,
      taskQueue: 'bench',
      args,
    })) as { outcome: string };
    if (outcome !== 'completed') throw new Error(`${workflow} ended ${outcome}`);
  }
  for (const workflow of workflows)
    console.log(
      await rateOf(Number(count), (length) =>
        pLimit(AT_ONCE).map(Array<string>(length).fill(workflow), runSaga),
      ),
    );
  return 0;
});
