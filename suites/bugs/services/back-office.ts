// The stand-in for the sagas that trust a reply too far. Like any mock it is never late, never pending and never partial.
import type { Effect } from '../../../chaos/index.js';
import { serve, type Reply } from '../../shop/http.js';

export interface BackOffice {
  config: string;
  effects(trial: string): Effect[];
  /** By order. One that is not here is the usual. */
  addresses: Map<string, string>;
  /** By order: where its parcel was sent. */
  parcels: Map<string, string>;
  close(): void;
}

interface Request {
  order: string;
  step: string;
  /** A repeat under it does nothing. */
  key: string;
  address?: string;
  invitations?: { id: string }[];
}

const USUAL_ADDRESS = '1 Quay Street';

export async function startBackOffice(): Promise<BackOffice> {
  const rows: (Effect & { order: string })[] = [];
  const [addresses, parcels] = [new Map<string, string>(), new Map<string, string>()];
  const ok = (body: object): Reply => ({ status: 200, body });
  const rowsOf = (order: string, step: string): typeof rows =>
    rows.filter((row) => row.order === order && row.step === step);
  const isUndone = (order: string, step: string): boolean =>
    rowsOf(order, step).some(({ type }) => type !== 'done');

  function act({ order, step, key, address }: Request): Reply {
    if (isUndone(order, step)) return { status: 410, body: { error: 'it has been undone' } };
    if (!rowsOf(order, step).some(({ operation }) => operation === key)) {
      rows.push({ order, step, type: 'done', operation: key });
      if (address) parcels.set(order, address);
    }
    return ok({ id: key });
  }

  function undo({ order, step }: Request): Reply {
    const done = rowsOf(order, step);
    if (done.length === 0) rows.push({ order, step, type: 'nothing-to-undo' });
    else if (!isUndone(order, step)) rows.push(...done.map((row) => ({ ...row, type: 'undone' as const })));
    return ok({});
  }

  function invite({ order, step, invitations = [] }: Request): Reply {
    const replies = invitations.map(({ id }) => act({ order, step, key: id }));
    return (
      replies.find(({ status }) => status !== 200) ??
      ok({ sent: invitations.map(({ id }) => id), failed: [] })
    );
  }

  const routes: Record<string, (request: Request) => Reply> = {
    '/do': act,
    '/undo': undo,
    '/invitations': invite,
    '/refunds': (request) => (undo(request), ok({ status: 'succeeded' })),
    '/accounts/search': ({ order }) => ok({ found: rowsOf(order, 'openAccount').length > 0 }),
    '/customers/read': ({ order }) => ok({ address: addresses.get(order) ?? USUAL_ADDRESS, express: false }),
  };
  const service = await serve(({ url }, body) => Promise.resolve(routes[url!]!(body as Request)));
  return {
    ...{ config: service.url, addresses, parcels },
    effects: (trial) => rows.filter(({ order }) => order === trial),
    close: () => service.close(),
  };
}
