import { Worker } from '@temporalio/worker';
import { Pool } from 'pg';

const pool = new Pool({ connectionString: process.env.DEPOT_STORE });
const query = (text: string) => async (parcel: string) => void (await pool.query(text, [parcel]));

void Worker.create({
  taskQueue: 'shelves',
  activities: {
    getSlot: query('insert into slots values ($1) on conflict do nothing'),
    returnSlot: query('delete from slots where parcel = $1'),
  },
}).then((worker) => worker.run());
