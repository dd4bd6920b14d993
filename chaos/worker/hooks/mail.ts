// Leads a mail client's connection to an SMTP server in this process, if its host has a stand-in.
import dns from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';
import { createServer, isIP, type Socket } from 'node:net';
import tls, { type ConnectionOptions } from 'node:tls';
import { isLoopback, type Address } from '../../network/address.js';
import { connectOptions } from '../../network/connect-options.js';
import { listen } from '../../network/listen.js';
import { standInAddress, type StandInRoutes } from '../../network/stand-in-name.js';
import { MAIL_PORTS, serveMail } from '../../protocols/smtp.js';
import { currentAttempt, likelyAttempt, runningAttempts, type Attempt } from '../attempt.js';
import type { Sockets } from './sockets.js';

/** A pool may send any trial's mail on a connection that another opened. */
function senderOf(text: string, opener?: Attempt): Attempt | undefined {
  const named = [...runningAttempts].filter(({ ref }) => text.includes(ref.trial));
  const isOpeners = opener && !opener.ended && (named.length === 0 || named.includes(opener));
  return isOpeners ? opener : (named.at(-1) ?? likelyAttempt());
}

async function openServer(target: Address, opener?: Attempt): Promise<Address> {
  const server = createServer({ noDelay: true }, (client) => {
    server.close();
    void serveMail(
      client.on('error', () => {}),
      {
        ...{ port: target.port, tls: true },
        deliver(text, send) {
          const sender = senderOf(text, opener);
          return sender ? currentAttempt.run(sender, send, target) : send(target);
        },
      },
    );
  });
  return listen(server.unref());
}

/** Nodemailer asks for a host's addresses itself, and then dials one. Told the name instead, it dials that. */
function keepNames(isPlayed: (host: string) => boolean): void {
  for (const method of ['resolve4', 'resolve6'] as const) {
    const real = Reflect.get(dns.Resolver.prototype, method) as (...args: unknown[]) => unknown;
    Reflect.set(dns.Resolver.prototype, method, function (this: dns.Resolver, ...args: unknown[]) {
      const [host, done] = args;
      if (typeof done !== 'function' || !isPlayed(String(host))) return real.apply(this, args);
      process.nextTick(done, null, method === 'resolve4' ? [host] : []);
    });
  }
}

export function hookMail(sockets: Sockets, routes: StandInRoutes): void {
  const isMail = (target: Address): boolean =>
    MAIL_PORTS.includes(target.port) && standInAddress(routes, target, false) !== undefined;
  const played = new WeakSet<Socket>();
  sockets.divert = (socket, target) => {
    if (!isMail(target)) return undefined;
    played.add(socket);
    const opener = currentAttempt.getStore();
    return currentAttempt.exit(() => openServer(target, opener));
  };
  keepNames((host) => !isIP(host) && !isLoopback(host) && MAIL_PORTS.some((port) => isMail({ host, port })));

  // No real certificate exists for that server.
  const connect = tls.connect as (...args: unknown[]) => tls.TLSSocket;
  tls.connect = (...args: unknown[]) => {
    const [{ host = 'localhost', port, socket, ...rest }, ...listener] = connectOptions(args) as [
      ConnectionOptions,
    ];
    if (!(socket ? played.has(socket as Socket) : isMail({ host, port: Number(port) })))
      return connect(...args);
    return connect({ ...rest, host, port, socket, rejectUnauthorized: false }, ...listener);
  };
  syncBuiltinESMExports();
}
