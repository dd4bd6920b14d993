import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import type { Host } from '../../chaos/core/host.js';
import type { Random } from '../../chaos/core/random.js';
import { ToxiproxyApi, type Stream, type Toxic } from '../../chaos/network/toxiproxy-api.js';
import { startToxiproxy } from '../../chaos/servers/toxiproxy.js';
import { readdressing } from './kafka.js';

const FAULT_MS = 400;
const TOXICS: Toxic[] = [
  { type: 'reset_peer', attributes: { timeout: 0 } },
  { type: 'timeout', attributes: { timeout: 0 } },
  { type: 'limit_data', attributes: { bytes: 300 } },
  { type: 'latency', attributes: { latency: 300, jitter: 200 } },
];

/** Keeps a program running. Returns the function that signals its current process. */
function keepRunning(host: Host, file: string, args: () => string[]): (signal: NodeJS.Signals) => void {
  const start = (): ReturnType<typeof execaNode> =>
    execaNode(fileURLToPath(new URL(file, import.meta.url)), args(), { stdio: 'ignore', reject: false });
  let [child, stopped] = [start(), false];
  host.onClose(() => ((stopped = true), child.kill('SIGKILL')));
  void (async () => {
    while ((await child) && !stopped) child = start();
  })();
  return (signal) => void child.kill(signal);
}

/**
 * Starts three relays and a consumer, with their connections through Toxiproxy. `target` is the broker, or where the
 * consumer is to listen. Returns the function that injects a random fault, and resolves to its kind.
 */
export async function startEventPath(
  host: Host,
  random: Random,
  urls: { producer: string; consumer: string },
  target: string,
): Promise<() => Promise<string>> {
  const api = new ToxiproxyApi(await startToxiproxy(host));
  const proxies: string[] = [];
  async function proxied(name: string, url: string): Promise<string> {
    const kafka = url.startsWith('kafka') && (await readdressing(host, url, () => port));
    const port: number = await api.createProxy(name, '127.0.0.1:0', kafka || new URL(url).host);
    proxies.push(name);
    return Object.assign(new URL(url), { port }).href;
  }

  const from = target.startsWith('http') ? target : await proxied('consumer-broker', target);
  const behindProxy = await proxied('consumer-postgres', urls.consumer);
  // Its seven statements for each event make this proxy a fifth of the soak's work, so one life in four has it.
  let lives = 0;
  const isDirect = (): boolean => lives % 4 !== 1;
  const consumer = keepRunning(
    host,
    'consumer.js',
    () => (lives++, [isDirect() ? urls.consumer : behindProxy, from]),
  );
  const relays: (typeof consumer)[] = [];
  for (const name of ['a', 'b', 'c']) {
    const [postgres, to] = [
      await proxied(`${name}-postgres`, urls.producer),
      await proxied(`${name}-out`, target),
    ];
    const flags = ['--postgres', postgres, '--to', to, '--timeout', '1000', '--concurrency', '10'];
    relays.push(
      target.startsWith('kafka')
        ? keepRunning(host, 'kafka-relay.js', () => [postgres, to])
        : keepRunning(host, '../../chaos/cli/main.js', () => ['relay', ...flags]),
    );
  }

  const faults: Record<string, () => unknown> = {
    'relay kills': () => random.pick(relays)!('SIGKILL'),
    'relay pauses past the lease'() {
      const relay = random.pick(relays)!;
      relay('SIGSTOP');
      setTimeout(relay, 2500, 'SIGCONT');
    },
    'consumer kills': () => consumer('SIGKILL'),
    async 'network faults'() {
      const proxy = random.pick(proxies.filter((name) => name !== 'consumer-postgres' || !isDirect()))!;
      await api.addToxic(
        proxy,
        'soak',
        random.pick<Stream>(['upstream', 'downstream'])!,
        random.pick(TOXICS)!,
        1,
      );
      await sleep(FAULT_MS);
      await api.removeToxic(proxy, 'soak');
    },
  };
  const odds = [3, 1, 1, 10].flatMap((weight, index) =>
    Array<string>(weight).fill(Object.keys(faults)[index]!),
  );
  return async () => {
    const name = random.pick(odds)!;
    await faults[name]!();
    return name;
  };
}
