// The stripe client, Drizzle on postgres.js, ioredis and gRPC, with no effects to read.
import { connect } from 'node:net';
import { promisify } from 'node:util';
import { credentials, makeGenericClientConstructor } from '@grpc/grpc-js';
import { eq, sql } from 'drizzle-orm';
import { pgTable, text } from 'drizzle-orm/pg-core';
import { drizzle } from 'drizzle-orm/postgres-js';
import { Redis } from 'ioredis';
import { defineSuite } from 'saga-chaos/harness';
import Stripe from 'stripe';
import { startStandIns, STOCK } from './stand-ins.ts';

const flawed = Boolean(process.env.FLAWED);
const orders = pgTable('orders', { reference: text(), key: text() });

function activities({ databaseUrl, redisUrl, config }) {
  const stripe = new Stripe('sk_test_example', {
    host: '127.0.0.1',
    port: config.stripe,
    protocol: 'http',
    timeout: 2000,
    telemetry: false,
  });
  const db = drizzle(databaseUrl);
  const redis = new Redis(redisUrl).on('error', () => {});
  const stock = new (makeGenericClientConstructor(STOCK, 'Stock'))(
    `127.0.0.1:${config.stock}`,
    credentials.createInsecure(),
    { 'grpc.enable_http_proxy': 0 },
  );
  const statsd = connect(config.statsd, '127.0.0.1').on('error', () => {});
  const ask = (name) => (order) =>
    promisify(stock[name].bind(stock))({ order }, { deadline: Date.now() + 2000 });
  return {
    lockCart: (order) => (statsd.write('carts:1|c\n'), redis.set(`cart:${order}`, 'locked')),
    unlockCart: (order) => redis.del(`cart:${order}`),
    charge: (order) =>
      stripe.paymentIntents.create(
        { amount: 1999, currency: 'usd' },
        { idempotencyKey: flawed ? undefined : `charge-${order}` },
      ),
    refund: (order) => stripe.refunds.create({ metadata: { order } }, { idempotencyKey: `refund-${order}` }),
    record: (order) =>
      db
        .transaction((tx) =>
          tx
            .insert(orders)
            .values({ reference: order, key: flawed ? null : order })
            .onConflictDoNothing(),
        )
        .then(() => {}),
    erase: (order) =>
      db
        .delete(orders)
        .where(eq(orders.reference, order))
        .then(() => {}),
    async spend(order) {
      const spent = flawed ? sql`points.spent + 5` : sql`5`;
      await db.execute(
        sql`insert into points values (${order}, 5) on conflict (reference) do update set spent = ${spent}`,
      );
    },
    restore: async (order) => void (await db.execute(sql`delete from points where reference = ${order}`)),
    reserve: ask('reserve'),
    free: ask('free'),
  };
}

export default defineSuite({
  workflowsPath: 'workflows.ts',
  workflow: 'checkout',
  activities,
  input: (trial) => [trial],
  outcome: ({ error }) => (error ? 'compensated' : 'completed'),
  steps: { lockCart: 'unlockCart', charge: 'refund', record: 'erase', spend: 'restore', reserve: 'free' },
  // These calls have no key.
  idempotent: ['shop.Stock/*'],
  postgres: true,
  migrations: '*.sql',
  redis: true,
  setup: startStandIns,
});
