import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { guardClient } from '../../activities/database/guarded-client.js';
import { orderActivities } from '../../activities/order/order-activities.js';
import { defineSuite } from '../../chaos/index.js';
import { shopActivities, shopSuite } from '../shop/shop-suite.js';

export default defineSuite({
  ...shopSuite,
  activities: shopActivities(({ databaseUrl, services }) => {
    const pool = new pg.Pool({
      connectionString: databaseUrl,
      connectionTimeoutMillis: 1500,
      query_timeout: 1500,
    });
    // This hears only idle clients. Nothing listens to one that is checked out.
    pool.on('error', () => {});
    const dialect = new PostgresDialect({
      pool: { connect: async () => guardClient(await pool.connect()), end: () => pool.end() },
    });
    return orderActivities(new Kysely({ dialect }), services);
  }),
});
