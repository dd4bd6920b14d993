import { activityInfo, heartbeat } from '@temporalio/activity';
import { callService } from '../../shop/call-service.js';
import type { MarketRequest } from './market.js';

type Details = Partial<Omit<MarketRequest, 'step'>>;
type Call = (order: string, details?: Details) => Promise<{ before?: number }>;

export const STEPS = {
  reserve: 'release',
  requestPayment: 'refund',
  charge: 'voidCharge',
  book: 'unbook',
  credit: 'debit',
  importRows: 'deleteRows',
} as const;

export type Activities = Record<keyof typeof STEPS | (typeof STEPS)[keyof typeof STEPS], Call> & {
  checkStock(item: string): Promise<number>;
};

const ROWS = [0, 1, 2];

export function marketActivities(url: string, { checkpointFirst = false } = {}): Activities {
  const call =
    (path: string, step: string): Call =>
    (order, { key = step, ...details } = {}) =>
      callService(
        `${url}/${path}`,
        { ...details, order, step, key: `${order}/${key}` },
        `${order}/${key}/${path}`,
      );
  const plain = Object.entries(STEPS).flatMap(([step, undo]) => [
    [step, call('do', step)],
    [undo, call('undo', step)],
  ]);
  return {
    ...(Object.fromEntries(plain) as Activities),
    checkStock: async (item) => (await callService<{ left: number }>(`${url}/stock`, { item })).left,
    async importRows(order) {
      for (const row of ROWS.slice((activityInfo().heartbeatDetails as number | undefined) ?? 0)) {
        if (checkpointFirst) heartbeat(row + 1);
        await call('do', 'importRows')(order, { key: `row-${row}` });
        if (!checkpointFirst) heartbeat(row + 1);
      }
      return {};
    },
    async deleteRows(order) {
      for (const row of ROWS) await call('undo', 'importRows')(order, { key: `row-${row}` });
      return {};
    },
  };
}
