// The interceptor reads an HTTPS call in the clear, and then reaches the service through the caller's own process.
// So the caller's TLS settings apply as ever, even those that are functions, and its private keys never leave it.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, isIP, type Socket } from 'node:net';
import { connect, type TLSSocket } from 'node:tls';
import type { Address } from '../../network/address.js';
import { listen } from '../../network/listen.js';
import { currentAttempt } from '../attempt.js';

/** How a caller would connect to its service. */
export interface TlsSettings {
  /** The client's agent. Its calls under one `name` could share a connection. */
  owner: object;
  name: string;
  dial(this: void): Promise<TLSSocket>;
}

/** A connection that was opened to check the certificate waits this long for its request. */
const SPARE_MS = 2000;

const inUse = new Map<string, TlsRoute>();
const byOwner = new WeakMap<object, Map<string, TlsRoute>>();
let listening: Promise<Address> | undefined;

/** The interceptor sends a route's token, and gets one byte once the service is connected: its HTTP version. */
async function relay(client: Socket): Promise<void> {
  const [token] = (await once(client, 'data')) as [Buffer];
  const service = await inUse.get(token.toString())?.take();
  if (!service || client.destroyed) return void (client.destroy(), service?.destroy());
  service.on('close', () => client.destroySoon());
  client.on('close', () => service.destroy());
  client.write(service.alpnProtocol === 'h2' ? '2' : '1');
  // An HTTP/2 server speaks first, and its bytes must not arrive with that one.
  client.once('data', () => service.pipe(client)).pipe(service);
}

export function relayAddress(): Promise<Address> {
  const accept = (client: Socket): void =>
    void relay(client.on('error', () => {})).catch(() => client.destroy());
  return (listening ??= currentAttempt.exit(() => listen(createServer({ noDelay: true }, accept).unref())));
}

/** The way to one service with one caller's settings. */
export class TlsRoute {
  /** Nobody else may connect with the caller's certificate. */
  readonly token = `route-${randomBytes(16).toString('hex')}`;
  private checked?: Promise<object>;
  private spare?: TLSSocket;
  private holders = 0;

  private constructor(private dial: TlsSettings['dial']) {}

  static of({ owner, name, dial }: TlsSettings): TlsRoute {
    const routes = byOwner.get(owner) ?? byOwner.set(owner, new Map()).get(owner)!;
    return routes.get(name) ?? routes.set(name, new TlsRoute(dial)).get(name)!;
  }

  /** Lets the interceptor use it, until the result is called. */
  hold(): () => void {
    this.holders++;
    inUse.set(this.token, this);
    return () => void (--this.holders === 0 && inUse.delete(this.token));
  }

  /**
   * Makes the first handshake, so that the caller gets its own error for a bad certificate, unless the service is
   * `trusted`. Resolves to what a client may ask of a secure socket.
   */
  check(trusted?: Address): Promise<object> {
    return (this.checked ??= this.connect()
      .catch((error: unknown) => {
        if (!trusted) throw error;
        const { host } = trusted;
        this.dial = () =>
          secured(
            connect({ ...trusted, servername: isIP(host) ? undefined : host, rejectUnauthorized: false }),
          );
        return this.connect();
      })
      .then(
        (socket) => {
          this.spare = socket;
          setTimeout(() => this.takeSpare()?.destroy(), SPARE_MS).unref();
          const certificate = socket.getPeerCertificate(true);
          return { encrypted: true, authorized: socket.authorized, getPeerCertificate: () => certificate };
        },
        (error: unknown) => {
          this.checked = undefined;
          throw error;
        },
      ));
  }

  async take(): Promise<TLSSocket> {
    const spare = this.takeSpare();
    return spare?.writable ? spare : this.connect();
  }

  private takeSpare(): TLSSocket | undefined {
    const { spare } = this;
    this.spare = undefined;
    return spare;
  }

  private async connect(): Promise<TLSSocket> {
    return (await currentAttempt.exit(this.dial)).on('error', () => {}).setNoDelay();
  }
}

export async function secured(socket: TLSSocket): Promise<TLSSocket> {
  if (Reflect.get(socket, 'secureConnecting')) await once(socket, 'secureConnect');
  return socket;
}
