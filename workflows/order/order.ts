import type { StepContext } from '../index.js';

export interface Order {
  orderId: string;
  sku: string;
  quantity: number;
  card: string;
  address: string;
}

export type ReserveInput = Pick<Order, 'orderId' | 'sku' | 'quantity'>;
/** Money is in integer minor units. */
export type PayInput = Pick<Order, 'orderId' | 'card'> & { amountMinor: number };
export type ShipInput = Pick<Order, 'orderId' | 'address'>;

export interface OrderActivities {
  reserve: (input: ReserveInput, context: StepContext) => Promise<{ id: string; amountMinor: number }>;
  release: (input: ReserveInput, context: StepContext) => Promise<void>;
  pay: (input: PayInput, context: StepContext) => Promise<{ id: string }>;
  refund: (input: PayInput, context: StepContext) => Promise<void>;
  ship: (input: ShipInput, context: StepContext) => Promise<{ id: string }>;
  'cancel-label': (input: ShipInput, context: StepContext) => Promise<void>;
}
