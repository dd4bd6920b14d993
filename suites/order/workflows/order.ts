export interface Order {
  orderId: string;
  sku: string;
  quantity: number;
  card: string;
  address: string;
}

/** Money is in integer minor units. */
export type Bill = Pick<Order, 'orderId' | 'card'> & { amountMinor: number };
