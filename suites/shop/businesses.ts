import { z } from 'zod';
import type { Business } from './ledger-service.js';

/** `available` is per order, so that trials do not compete for stock. */
const CATALOGUE = new Map([
  ['teapot', { priceMinor: 1999, available: 100 }],
  ['kettle', { priceMinor: 4500, available: 0 }],
]);

export const DECLINED_CARD = 'card-declined';
export const UNDELIVERABLE_ADDRESS = 'Atlantis';

export const inventory: Business = {
  name: 'inventory',
  doPath: '/reservations',
  undoPath: '/releases',
  decide(body) {
    const { sku, quantity } = z.object({ sku: z.string(), quantity: z.int().positive() }).parse(body);
    const item = CATALOGUE.get(sku);
    if (!item || quantity > item.available) return { status: 422, body: { error: 'out of stock' } };
    return { amountMinor: quantity * item.priceMinor };
  },
};

export const payment: Business = {
  name: 'payment',
  doPath: '/charges',
  undoPath: '/refunds',
  decide(body) {
    const { card, amountMinor } = z
      .object({ card: z.string(), amountMinor: z.int32().positive() })
      .parse(body);
    return card === DECLINED_CARD ? { status: 402, body: { error: 'card declined' } } : { amountMinor };
  },
};

export const carrier: Business = {
  name: 'carrier',
  doPath: '/labels',
  undoPath: '/cancellations',
  decide(body) {
    const { address } = z.object({ address: z.string() }).parse(body);
    return address === UNDELIVERABLE_ADDRESS
      ? { status: 422, body: { error: 'undeliverable' } }
      : { amountMinor: null };
  },
};
