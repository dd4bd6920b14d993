import { z } from 'zod';
import type { AgentActivitiesOptions } from '../../activities/index.js';
import { startScriptedModel } from '../../chaos/index.js';
import type { Servers } from '../../chaos/index.js';
import { carrier } from '../shop/businesses.js';
import { ledgerService } from '../shop/ledger-service.js';
import { answering, refusing, serveMcp } from '../shop/mcp.js';
import { startShop } from '../shop/shop.js';
import type { Shop } from '../shop/shop.js';

export interface AgentShop extends Omit<Shop, 'config'> {
  config: Pick<AgentActivitiesOptions, 'models' | 'services'>;
}

/** The shop, with a scripted model for its agents, and the carrier's labels as an MCP tool. */
export async function startAgentShop(servers: Servers): Promise<AgentShop> {
  const shop = await startShop(servers);
  const model = await startScriptedModel();
  const buy = ledgerService(shop.db, carrier, true);
  const tools = await serveMcp('label', z.looseObject({}), async (args, key) => {
    const { status, body } = await buy({ url: carrier.doPath, headers: { 'idempotency-key': key } }, args);
    return status < 400 ? answering(body) : refusing((body as { error: string }).error);
  });
  return {
    db: shop.db,
    config: {
      models: { default: { baseUrl: model.baseUrl, name: model.name } },
      services: { ...shop.config, 'carrier-tools': tools.url },
    },
    close: () => (model.close(), tools.close(), shop.close()),
  };
}
