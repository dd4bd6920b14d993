import { Worker } from '@temporalio/worker';

const { VAN_API, CUSTOMS_API, VAN_API_KEY } = process.env;
if (!VAN_API_KEY) throw new Error('VAN_API_KEY is not set');

const send = (method: string, url: string) => async (parcel: string) =>
  void (await (await fetch(`${url}/${parcel}`, { method })).text());

void Worker.create({
  workflowsPath: require.resolve('./workflows'),
  taskQueue: 'road',
  activities: {
    bookVan: send('PUT', `${VAN_API}/vans`),
    cancelVan: send('DELETE', `${VAN_API}/vans`),
    declare: send('PUT', `${CUSTOMS_API}/declarations`),
  },
}).then((worker) => worker.run());
