import getPort from 'get-port';
import { UsageError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { WorkerCommand } from '../../core/worker-command.js';
import { TEMPORAL_PORT } from '../../sandbox/destinations.js';
import type { SandboxNetwork } from '../../sandbox/sandbox.js';
import type { Reroute } from './dependencies/dependencies.js';
import { workerNetwork, type Confined, type Copy } from './dependencies/worker-network.js';
import { serveTemporal, type Call } from './grpc-server.js';

export interface SurroundingOptions {
  host: Host;
  namespace: string;
  command: WorkerCommand & { cwd: string };
  /** Absent if the user has let the command reach anything. */
  confined?: Confined;
  /** The whole environment of a process, given the variables that are that process's own. */
  environment(own: Record<string, string>, reroute: Reroute): Promise<NodeJS.ProcessEnv>;
}

/** What each process of one copy of the worker is started with. */
export interface Surroundings {
  env: NodeJS.ProcessEnv;
  network?: SandboxNetwork;
}

interface Owner extends Omit<Copy, 'temporal' | 'port'> {
  handle(this: void, call: Call): Promise<object>;
  fail(this: void, error: unknown): void;
  kill(): void;
}

/** Starts the copy's own Temporal address, and the proxies in front of its dependencies. */
export async function surround(options: SurroundingOptions, owner: Owner): Promise<Surroundings> {
  const { host, command, namespace, confined } = options;
  const { temporalPort } = command;
  const server = await serveTemporal(confined ? 0 : (temporalPort ?? 0), owner.handle, owner.fail).catch(
    (cause: unknown) => {
      throw new UsageError(
        `workerCommand.temporalPort: port ${temporalPort} is taken. Stop what listens there`,
        { cause },
      );
    },
  );
  host.onClose(() => (owner.kill(), server.close()));
  const port = await getPort({ host: '127.0.0.1' });
  const own = {
    TEMPORAL_ADDRESS: `127.0.0.1:${server.port}`,
    TEMPORAL_NAMESPACE: namespace,
    PORT: String(port),
  };
  const env = await options.environment(own, owner.dependencies.reroute);
  if (!confined) return { env };
  const temporal = { ports: [server.port, temporalPort ?? TEMPORAL_PORT], accept: server.accept };
  return {
    env: confined.authority.trustedIn(env),
    network: await workerNetwork(confined, { ...owner, temporal, port }),
  };
}
