// The stand-in for the sagas with races: one service with a ledger, stock, and a webhook for each payment.
import type { Client } from '@temporalio/client';
import { z } from 'zod';
import type { Effect, Servers } from '../../../chaos/index.js';
import { serve, type Reply } from '../../shop/http.js';

export interface Market {
  config: string;
  effects(trial: string): Effect[];
  /** By item. */
  stock: Map<string, number>;
  close(): void;
}

/** As long as a payment provider takes to call back, at the least. */
const WEBHOOK_MS = 250;

const request = z.object({
  order: z.string(),
  step: z.string(),
  /** Names the operation. A repeat under it does nothing, and so does a request that comes after its undo. */
  key: z.string(),
  /** The request is taken even after its undo. */
  unfenced: z.boolean().optional(),
  item: z.string().optional(),
  /** The item is taken only if it is in stock. */
  ifInStock: z.boolean().optional(),
  /** The undo sets the stock to this, in place of adding one. */
  restore: z.number().optional(),
});

export type MarketRequest = z.infer<typeof request>;

type Row = Effect & { order: string; before?: number };

function callBack(client: Client, order: string): void {
  const send = (): unknown =>
    client.workflow
      .getHandle(order)
      .signal('paid')
      .catch(() => {});
  setTimeout(send, WEBHOOK_MS).unref();
}

export async function startMarket({ client }: Servers): Promise<Market> {
  const rows: Row[] = [];
  const stock = new Map<string, number>();
  const ok = (body: object = {}): Reply => ({ status: 200, body });

  function act({ order, step, key, item, ifInStock, unfenced }: MarketRequest, own: Row[]): Reply {
    if (!unfenced && own.some(({ type }) => type !== 'done'))
      return { status: 410, body: { error: 'it has been undone' } };
    const done = own.find(({ type }) => type === 'done');
    if (done) return ok({ before: done.before });
    const before = item === undefined ? undefined : stock.get(item)!;
    if (ifInStock && before! < 1) return { status: 422, body: { error: 'sold out' } };
    if (item !== undefined) stock.set(item, before! - 1);
    rows.push({ order, step, type: 'done', operation: key, before });
    if (step === 'requestPayment') callBack(client, order);
    return ok({ before });
  }

  function undo({ order, step, key, item, restore }: MarketRequest, own: Row[]): Reply {
    if (own.some(({ type }) => type !== 'done')) return ok();
    const [done] = own;
    if (done && item !== undefined) stock.set(item, restore ?? stock.get(item)! + 1);
    rows.push({ order, step, type: done ? 'undone' : 'nothing-to-undo', operation: key });
    return ok();
  }

  const service = await serve(({ url }, body) => {
    if (url === '/stock') return Promise.resolve(ok({ left: stock.get((body as { item: string }).item) }));
    const given = request.parse(body);
    const own = rows.filter(({ operation }) => operation === given.key);
    return Promise.resolve(url === '/undo' ? undo(given, own) : act(given, own));
  });
  return {
    config: service.url,
    stock,
    effects: (trial) => rows.filter(({ order }) => order === trial),
    close: () => service.close(),
  };
}
