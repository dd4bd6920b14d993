// A stand-in takes mail as one write for each message. That travels on as an HTTP request, and so gets the same faults.
import { once } from 'node:events';
import { request, type IncomingMessage, type RequestOptions } from 'node:http';
import type { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { SecureContext } from 'node:tls';
import type { SMTPServerEnvelope } from 'smtp-server';
import { MAIL_PATH } from '../core/mail.js';
import { isAccepted } from './http/http.js';

/** SMTP's own, and those that providers and mail catchers use. The server speaks first, so only the port can tell. */
export const MAIL_PORTS = [25, 465, 587, 1025, 2525];
const IMPLICIT_TLS_PORT = 465;
const TRY_LATER = 451;

export interface MailRoute {
  /** The one that the client dialled. */
  port: number;
  /** A certificate that the client trusts, or `true` if it takes any. With neither, no TLS is offered. */
  tls?: SecureContext | true;
  /** Is given the message's text, and calls `send` with where it is to go. */
  deliver<T>(text: string, send: (to: RequestOptions) => T): T | Promise<T>;
}

/** Without the date and the boundaries, which differ between two copies. A receiver knows a repeat by its Message-ID. */
async function readMail(
  raw: Buffer,
  { rcptTo }: SMTPServerEnvelope,
): Promise<{ body: string; key?: string }> {
  const { default: PostalMime } = await import('postal-mime');
  const { from, subject, text, html, messageId } = await PostalMime.parse(raw);
  const to = rcptTo.map(({ address }) => address);
  return {
    body: JSON.stringify({ from: from?.address, to, subject, text, html }),
    key: messageId && encodeURI(messageId.replace(/^<|>$/g, '')),
  };
}

/** Speaks SMTP on one connection. Any credentials are accepted. */
export async function serveMail(client: Socket, route: MailRoute): Promise<void> {
  const { SMTPServer } = await import('smtp-server');
  const { port, tls } = route;
  const gone = new AbortController();
  client.once('close', () => gone.abort());

  async function post(raw: Buffer, envelope: SMTPServerEnvelope): Promise<boolean> {
    const { body, key } = await readMail(raw, envelope);
    const headers = { 'content-type': 'application/json', ...(key && { 'idempotency-key': key }) };
    const sent = await route.deliver(`${key}\n${body}`, (to) =>
      request({ ...to, method: 'POST', path: MAIL_PATH, headers, agent: false, signal: gone.signal })
        .on('error', () => {})
        .end(body),
    );
    const [reply] = (await once(sent, 'response')) as [IncomingMessage];
    await buffer(reply);
    return isAccepted(reply.statusCode!);
  }

  const server = new SMTPServer({
    ...{ logger: false, disableReverseLookup: true, socketTimeout: 2 ** 31 - 1 },
    ...{
      authOptional: true,
      allowInsecureAuth: true,
      authMethods: ['PLAIN', 'LOGIN', 'XOAUTH2', 'CRAM-MD5'],
    },
    ...{ secure: port === IMPLICIT_TLS_PORT, hideSTARTTLS: !tls, lenientAddressParsing: true },
    onAuth: (_, __, done) => done(null, { user: 'anyone' }),
    onData(stream, { envelope }, done) {
      buffer(stream)
        .then((raw) => post(raw, envelope))
        .then(
          (taken) => done(taken ? null : Object.assign(new Error('Try later'), { responseCode: TRY_LATER })),
          () => client.destroy(),
        );
    },
  }).on('error', () => {});
  // It is used also where the client names no host.
  if (typeof tls === 'object') server.secureContext.set('*', tls);
  if (!client.destroyed) server.server.emit('connection', client);
}
