import { join } from 'node:path';
import { UsageError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { Address } from '../../network/address.js';
import type { Link } from '../../network/link.js';
import { listen } from '../../network/listen.js';
import type { Network } from '../../network/network.js';
import type { StandInRoutes } from '../../network/stand-in-name.js';
import { untouched, type DeliveryHandler } from '../../protocols/delivery.js';
import { httpEventInterceptor } from '../../protocols/http/event-interceptor.js';
import { Partitions } from '../../protocols/log/partitions.js';
import { brokersOf } from '../../suite/brokers.js';
import type { LoadedSuite } from '../../suite/read-suite.js';
import type { World } from '../../suite/suite.js';
import type { Servers } from '../../suite/contexts.js';
import type { ProcessSetup } from '../../worker/event-main.js';
import { EventProcess } from '../../worker/event-process.js';
import { BROKERS, type Broker } from './brokers.js';
import { trialsNamed } from './identify.js';
import type { EventParts, LiveEvents } from './live-events.js';

export interface PathOptions {
  host: Host;
  network: Network;
  suite: LoadedSuite;
  world: Servers & World;
  hosts: string[];
  standIns: StandInRoutes;
  refused: (host: string) => void;
}

/**
 * The suite's relays and its consumer, each in a process, and the interceptors between them:
 * relay -> Toxiproxy -> interceptor -> consumer, or relay -> Toxiproxy -> interceptor -> broker -> interceptor -> Toxiproxy -> consumer.
 */
export class EventPath implements EventParts {
  /** The trials under way, by identity. */
  readonly trials = new Map<string, LiveEvents>();
  readonly relays: EventProcess[] = [];
  readonly links: Link[] = [];
  readonly subscribed = new Set<string>();
  readonly broker?: Broker;
  consumer!: EventProcess;
  private readonly partitions = new Partitions();

  constructor(private readonly options: PathOptions) {
    this.broker = brokersOf(options.suite.definition).map((name) => BROKERS[name])[0];
  }

  /** Starts the consumer. Returns the URL at which activities can publish for themselves. */
  async start(): Promise<string> {
    const { suite, world } = this.options;
    this.consumer = this.process(
      'consumer',
      world.brokerUrl ? await this.openInterceptor(untouched, true) : '',
    );
    await this.consumer.start();
    if (!world.brokerUrl && !/^https?:$/.test(URL.parse(this.consumer.url ?? '')?.protocol ?? ''))
      throw new UsageError(
        `${suite.source}: eventPath: consumer has to return its URL, unless the suite has a broker: rabbitmq, kafka or kinesis`,
      );
    return this.openInterceptor(this.handler('publish'), false);
  }

  async startRelays(): Promise<void> {
    const { relay, relays = 1 } = this.options.suite.definition.eventPath!;
    for (let index = 0; relay && index < relays; index++) {
      const url = await this.openInterceptor(this.handler('publish', index), true);
      this.relays.push(this.process('relay', url));
    }
    await Promise.all(this.relays.map((each) => each.start()));
  }

  private handler(where: 'publish' | 'deliver', relay?: number): DeliveryHandler {
    return (delivery) => {
      const trial = trialsNamed(delivery).find((id) => this.trials.has(id));
      return trial
        ? this.trials.get(trial)!.pass(where, delivery, this.relays[relay ?? -1])
        : delivery.forward();
    };
  }

  /** Returns the broker's URL, or the consumer's, with the interceptor's address in it. */
  private async openInterceptor(publish: DeliveryHandler, proxied: boolean): Promise<string> {
    const { host, network, world } = this.options;
    const handlers = { publish, deliver: this.handler('deliver') };
    const { broker, partitions } = this;
    const interceptor = broker
      ? broker.interceptor({
          url: world.brokerUrl,
          handlers,
          partitions,
          advertised: () => address,
          fail: host.fail,
        })
      : httpEventInterceptor(() => new URL(this.consumer.url!).origin, handlers);
    let address: Address = await listen(interceptor);
    host.onClose(() => void interceptor.close());

    if (proxied) {
      const link = await network.openLink(address);
      this.links.push(link);
      host.onClose(() => link.close());
      address = link.address;
    }
    const url = new URL(world.brokerUrl || this.consumer.url!.replace(/^https/, 'http'));
    return Object.assign(url, { hostname: address.host, port: address.port }).href;
  }

  private process(role: ProcessSetup['role'], url: string): EventProcess {
    const { host, suite, world, hosts, standIns, refused } = this.options;
    const { databaseUrl, mysqlUrl, redisUrl, config, env } = world;
    const setup = {
      role,
      suiteFile: suite.file,
      context: { url, databaseUrl, mysqlUrl, redisUrl, config },
      env,
      hosts: url ? [...hosts, new URL(url).host] : hosts,
      standIns,
    };
    const name = role === 'relay' ? `relay-${this.relays.length + 1}` : role;
    const process = new EventProcess(setup, join(host.logFolder, `${name}.log`), {
      refused,
      crashed: (how, log) => {
        const suspects = [...this.trials.values()].filter((trial) => trial.mayHaveCrashedIt);
        if (suspects.length === 0) return host.fail(new Error(`With no fault on it, ${how}. ${log}`));
        for (const trial of suspects) trial.blame(how, process.start());
      },
    });
    host.onClose(() => process.stop());
    return process;
  }
}
