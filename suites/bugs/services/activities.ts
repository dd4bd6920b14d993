import { activityInfo } from '@temporalio/activity';
import { z } from 'zod';
import { callService } from '../../shop/call-service.js';

export const STEPS = {
  charge: 'refund',
  ship: 'recall',
  invite: 'uninvite',
  openAccount: 'closeAccount',
} as const;

/** Each turns one activity into its planted bug. */
export interface Mistakes {
  takesPendingAsDone?: boolean;
  ignoresFailedEntries?: boolean;
  /** Its key is the scheduling's, so only the look before it keeps the workflow from opening a second account. */
  looksBeforeOpening?: boolean;
  refusesUnknownFields?: boolean;
}

type Call = (order: string) => Promise<unknown>;

export interface Activities extends Record<
  Exclude<keyof typeof STEPS, 'ship'> | (typeof STEPS)[keyof typeof STEPS],
  Call
> {
  /** With no address, it reads the customer's. */
  ship(order: string, address?: string): Promise<unknown>;
  readAddress(order: string): Promise<string>;
  hasAccount(order: string): Promise<boolean>;
}

const GUESTS = ['ada', 'ben', 'cyd'];
const MOST_ROUNDS = 3;
const customer = z.object({ address: z.string(), express: z.boolean() });

export function backOfficeActivities(url: string, mistakes: Mistakes = {}): Activities {
  const post = <Reply>(path: string, body: object, key?: string): Promise<Reply> =>
    callService(`${url}/${path}`, { ...body, key }, key);
  const undo =
    (step: string): Call =>
    (order) =>
      post('undo', { order, step }, `${order}/undo-${step}`);

  async function readAddress(order: string): Promise<string> {
    const schema = mistakes.refusesUnknownFields ? customer.strict() : customer;
    return schema.parse(await post('customers/read', { order })).address;
  }

  return {
    readAddress,
    recall: undo('ship'),
    uninvite: undo('invite'),
    closeAccount: undo('openAccount'),
    charge: (order) => post('do', { order, step: 'charge' }, `${order}/charge`),
    ship: async (order, address) =>
      post('do', { order, step: 'ship', address: address ?? (await readAddress(order)) }, `${order}/ship`),
    hasAccount: async (order) => (await post<{ found: boolean }>('accounts/search', { order })).found,
    openAccount: (order) =>
      post(
        'do',
        { order, step: 'openAccount' },
        `${order}/${mistakes.looksBeforeOpening ? activityInfo().activityId : 'account'}`,
      ),
    async refund(order) {
      const { status } = await post<{ status: string }>(
        'refunds',
        { order, step: 'charge' },
        `${order}/refund`,
      );
      if (status !== 'succeeded' && !mistakes.takesPendingAsDone) throw new Error(`The refund is ${status}`);
    },
    async invite(order) {
      let ids = GUESTS;
      for (let round = 0; ids.length > 0; round++) {
        if (round === MOST_ROUNDS) throw new Error(`Not invited: ${ids.join(', ')}`);
        const body = { order, step: 'invite', invitations: ids.map((id) => ({ id })) };
        const { failed } = await post<{ failed: string[] }>(
          'invitations',
          body,
          `${order}/invite/${ids.join()}`,
        );
        ids = mistakes.ignoresFailedEntries ? [] : failed;
      }
    },
  };
}
