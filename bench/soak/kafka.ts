import type { Host } from '../../chaos/core/host.js';
import { addressOf } from '../../chaos/network/address.js';
import { listen } from '../../chaos/network/listen.js';
import { kafkaInterceptor } from '../../chaos/protocols/kafka/interceptor.js';

/**
 * A Kafka client dials the address that the broker gives for itself, and so would go round Toxiproxy. This stands
 * behind a proxy and gives that proxy's `port` instead. It leaves records alone. Returns its own `host:port`.
 */
export async function readdressing(host: Host, url: string, port: () => number): Promise<string> {
  const server = kafkaInterceptor({
    broker: addressOf(new URL(url)),
    advertised: () => ({ host: '127.0.0.1', port: port() }),
    fail: host.fail,
  });
  host.onClose(() => void server.close());
  return `127.0.0.1:${(await listen(server)).port}`;
}
