import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket as Datagrams } from 'node:dgram';
import { existsSync, realpathSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Address } from '../network/address.js';
import type { FromAnchor, ToAnchor } from './anchor-main.js';
import { socketPaths } from './listeners.js';
import { mountArguments } from './mounts.js';
import { RESOLVER_FILES, type Resolver } from './resolver.js';

/** What it takes to start a sandbox on this machine. */
export interface Confinement {
  bubblewrap: string;
  /** A private one, which holds `RESOLVER_FILES`. */
  folder: string;
}

/** The network that a sandbox has. */
export interface SandboxNetwork {
  confinement: Confinement;
  resolver: Resolver;
  /** A connection to any other port is refused unseen. */
  ports: number[];
  /** Gives further ports for a name. They are opened only then, as the command may want one of them for itself. */
  lookedUp?(name: string): number[];
  /** The host is `localhost` for any address that is no name's. */
  accept(client: Socket, address: Address): void;
  /** Whether what the command listens on can be reached from outside too, where that port is free. */
  publishes: boolean;
  /** Hears of a port that is not free outside. */
  taken?(port: number): void;
}

export interface SandboxOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** A file descriptor. */
  output: number;
}

const ANCHOR = fileURLToPath(new URL('anchor-main.js', import.meta.url));
/** No proxy can be reached, and the harness has to see where each connection is meant to go. */
const PROXY = /^(https?|all|grpc)_proxy$/i;

/** The ports outside that lead into this process's sandboxes. */
export const publishedPorts = new Set<number>();

/** Bubblewrap's arguments for a process that has the machine's files, and none of its network or its Unix sockets. */
export function confining({ folder }: Confinement, env: NodeJS.ProcessEnv = {}): string[] {
  const replaced = Object.keys(RESOLVER_FILES).filter((name) => existsSync(`/etc/${name}`));
  return [
    ...['--unshare-user', '--unshare-net', '--cap-add', 'CAP_NET_BIND_SERVICE', '--dev-bind', '/', '/'],
    ...mountArguments(env),
    ...replaced.flatMap((name) => ['--ro-bind', join(folder, name), realpathSync(`/etc/${name}`)]),
    ...socketPaths().flatMap((path) => ['--ro-bind', '/dev/null', path]),
  ];
}

/** A shell command in a network of its own. It is a process group of its own too, led by `child`. */
export class Sandbox {
  readonly child: ChildProcess;
  /** How the command ended, unless the whole group was killed. */
  ending?: { code: number | null; signal: NodeJS.Signals | null };
  private readonly sockets: (Server | Datagrams)[] = [];
  /** The anchor obeys in order. */
  private readonly opening: (() => void)[] = [];

  constructor(
    command: string,
    { cwd, env, output }: SandboxOptions,
    private readonly network: SandboxNetwork,
  ) {
    const { confinement, ports, publishes } = network;
    this.child = spawn(confinement.bubblewrap, [...confining(confinement, env), process.execPath, ANCHOR], {
      cwd,
      env: {},
      stdio: ['ignore', output, output, 'ipc'],
      detached: true,
    });
    this.child.on('message', (message: FromAnchor, handle) => this.hear(message, handle));
    this.child.on('close', () => this.sockets.forEach((socket) => socket.close()));
    void this.open(ports);
    const direct = Object.entries(env).filter(([name]) => !PROXY.test(name));
    this.send({ run: command, env: Object.fromEntries(direct), publishes });
  }

  /** Resolves once each of them takes connections. */
  open(ports: number[]): Promise<void> {
    return new Promise((resolve) => {
      this.opening.push(resolve);
      this.send({ open: ports });
    });
  }

  private send(message: ToAnchor, handle?: Server | Socket, sent = (): void => {}): void {
    // If the anchor has ended, `child` says how.
    this.child.send(message, handle, sent);
  }

  private hear(message: FromAnchor, handle: unknown): void {
    if ('accepted' in message) return this.accept(handle as Socket, message.accepted);
    if (handle) this.sockets.push(handle as Server | Datagrams);
    if ('dns' in message)
      this.network.resolver.serve(handle as Datagrams, (name) =>
        this.open(this.network.lookedUp?.(name) ?? []),
      );
    else if ('allOpen' in message) this.opening.shift()!();
    else if ('opened' in message)
      (handle as Server).on('connection', (client) => this.accept(client, message.opened));
    else if ('listens' in message) this.publish(message.listens);
    else this.ending = message;
  }

  private accept(client: Socket, port: number): void {
    const host = this.network.resolver.nameOf(client.localAddress ?? '');
    this.network.accept(
      client.setNoDelay().on('error', () => {}),
      { host, port },
    );
  }

  private publish(port: number): void {
    const outside = createServer({ pauseOnConnect: true }).on('error', () => this.network.taken?.(port));
    // Until the anchor has it, a connection may still be accepted here.
    outside.on('connection', (client) => this.send({ published: port }, client));
    outside.listen(port, '127.0.0.1', () => {
      publishedPorts.add(port);
      this.child.once('close', () => publishedPorts.delete(port));
      this.send({ published: port }, outside, () => outside.close());
    });
  }
}
