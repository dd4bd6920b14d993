import type { Kysely } from 'kysely';
import { z } from 'zod';
import { applyOnce, createDatabase, migrate, startReconciler, startRelay } from '../../activities/index.js';
import type { ServiceUrls } from '../../activities/order/order-activities.js';
import { migrateOrders } from '../../activities/order/order-state.js';
import type { Servers } from '../../chaos/index.js';
import { carrier, inventory, payment } from './businesses.js';
import { serve } from './http.js';
import type { Service } from './http.js';
import { startLedgerService } from './ledger-service.js';
import { migrateShop } from './tables.js';
import type { ShopTables } from './tables.js';

export interface Shop {
  config: ServiceUrls;
  /** A path to the ledgers with no faults on it. */
  db: Kysely<ShopTables>;
  close(): Promise<void>;
}

const eventSchema = z.object({ id: z.string(), type: z.string(), subject: z.string() });

function startConsumer(db: Kysely<ShopTables>): Promise<Service> {
  return serve(async (_, body) => {
    const { id, type, subject } = eventSchema.parse(body);
    await applyOnce(db, { consumer: 'notifications', eventId: id }, (transaction) =>
      transaction.insertInto('shop.notifications').values({ order_id: subject, type }).execute(),
    );
    return { status: 200, body: {} };
  });
}

/** Everything around the order saga: its three services, the relay and its consumer, and the reconciler. */
export async function startShop({ databaseUrl, client }: Servers, { tombstones = true } = {}): Promise<Shop> {
  const db = createDatabase<ShopTables>({ connectionString: databaseUrl, deadlineMs: 60_000, max: 20 });
  await migrate(db);
  await migrateOrders(db);
  await migrateShop(db);

  const services = await Promise.all([
    startLedgerService(db, inventory, tombstones),
    startLedgerService(db, payment, tombstones),
    startLedgerService(db, carrier, tombstones),
    startConsumer(db),
  ]);
  // Both try again, and what they never get done shows as `delivered` or `terminates`.
  const onError = (): void => {};
  const loops = [
    startRelay({ db, url: services[3].url, intervalMs: 50, onError }),
    startReconciler({ db, client, intervalMs: 700, idleMs: 300, onError }),
  ];
  return {
    config: { inventory: services[0].url, payment: services[1].url, carrier: services[2].url },
    db,
    async close() {
      await Promise.all(loops.map((loop) => loop.stop()));
      for (const service of services) service.close();
      await db.destroy();
    },
  };
}
