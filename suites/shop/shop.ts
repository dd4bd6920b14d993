import type { Kysely } from 'kysely';
import { createDatabase, migrate, startReconciler } from '../../activities/index.js';
import { migrateOrders } from '../order/activities/order-state.js';
import type { Servers } from '../../chaos/index.js';
import { carrier, inventory, payment } from './businesses.js';
import { serve } from './http.js';
import { ledgerService } from './ledger-service.js';
import { migrateShop } from './tables.js';
import type { ShopTables } from './tables.js';

export interface ServiceUrls {
  inventory: string;
  payment: string;
  carrier: string;
}

export interface Shop {
  config: ServiceUrls;
  /** A path to the ledgers with no faults on it. */
  db: Kysely<ShopTables>;
  close(): Promise<void>;
}

/** Everything around the order saga: its three services, and the reconciler. */
export async function startShop({ databaseUrl, client }: Servers, { unfenced = '' } = {}): Promise<Shop> {
  const db = createDatabase<ShopTables>({ connectionString: databaseUrl, deadlineMs: 60_000, max: 20 });
  await migrate(db);
  await migrateOrders(db);
  await migrateShop(db);

  const services = await Promise.all([
    serve(ledgerService(db, inventory, unfenced !== inventory.name)),
    serve(ledgerService(db, payment, unfenced !== payment.name)),
    serve(ledgerService(db, carrier, unfenced !== carrier.name)),
  ]);
  // It tries again, and what it never gets done shows as `terminates`.
  const reconciler = startReconciler({ db, client, intervalMs: 700, idleMs: 300, onError: () => {} });
  return {
    config: { inventory: services[0].url, payment: services[1].url, carrier: services[2].url },
    db,
    async close() {
      await reconciler.stop();
      for (const service of services) service.close();
      await db.destroy();
    },
  };
}
