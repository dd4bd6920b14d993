import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { guardClient } from '../../activities/database/guarded-client.js';
import { defineSuite } from '../../chaos/index.js';
import { withDatabase } from '../shop/variants.js';

export default defineSuite(
  withDatabase((connectionString) => {
    const pool = new pg.Pool({ connectionString, connectionTimeoutMillis: 1500, query_timeout: 1500 });
    // This hears only idle clients. Nothing listens to one that is checked out.
    pool.on('error', () => {});
    const guarded = { connect: async () => guardClient(await pool.connect()), end: () => pool.end() };
    return new Kysely({ dialect: new PostgresDialect({ pool: guarded }) });
  }),
);
