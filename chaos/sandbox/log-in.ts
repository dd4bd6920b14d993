// Code that has a store's address written into it has a user, a password and a database written there too. None of
// those exists on the harness's server, so the harness logs in on the client's behalf.
import { connect, type Socket } from 'node:net';
import pg from 'pg';
import { addressOf } from '../network/address.js';
import { toMysql } from './log-in-to-mysql.js';
import { forward, reset, splice } from './splice.js';
import { take } from './take.js';

const [CANCEL, TLS, GSS] = [80877102, 80877103, 80877104];
const MOST_STARTUP_BYTES = 10_000;

const int32 = (value: number): Buffer => Buffer.from(new Int32Array([value]).buffer).reverse();

function message(type: string, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

/** The settings in a startup message, as the `options` of another. */
function optionsIn(startup: Buffer): string {
  const pairs = [...startup.toString('utf8', 4).matchAll(/([^\0]+)\0([^\0]*)\0/g)];
  return pairs
    .filter(([, name]) => !/^(user|database|_pq_\..*)$/.test(name!))
    .map(([, name, value]) =>
      name === 'options' ? value : `-c ${name}=${value!.replace(/[\\\s]/g, '\\$&')}`,
    )
    .join(' ');
}

async function toPostgres(client: Socket, url: URL): Promise<void> {
  const size = await take(client, 4);
  const startup = await take(client, Math.min(size.readInt32BE(), MOST_STARTUP_BYTES) - 4);
  const code = startup.readInt32BE();
  if (code === TLS || code === GSS) return (client.write('N'), toPostgres(client, url));
  if (code === CANCEL)
    return (client.unshift(Buffer.concat([size, startup])), forward(client, addressOf(url)));

  const session = new pg.Client({ connectionString: url.href, options: optionsIn(startup) }).on(
    'error',
    () => {},
  );
  const greeting = [message('R', int32(0))];
  session.connection
    .on('parameterStatus', ({ parameterName, parameterValue }: Record<string, string>) =>
      greeting.push(message('S', `${parameterName}\0${parameterValue}\0`)),
    )
    .on('backendKeyData', ({ processID, secretKey }: Record<string, number>) =>
      greeting.push(message('K', int32(processID!), int32(secretKey!))),
    );
  await session.connect();
  client.write(Buffer.concat([...greeting, message('Z', 'I')]));
  splice(client, (session.connection.stream as Socket).removeAllListeners('data'));
}

async function toRedis(client: Socket, url: URL): Promise<void> {
  const server = connect(addressOf(url)).on('error', () => {});
  server.write(`*2\r\n$4\r\nAUTH\r\n$${url.password.length}\r\n${url.password}\r\n`);
  await take(server, '+OK\r\n'.length);
  splice(client, server);
}

/** Connects a client to the harness's server at `url`. */
export function logIn(client: Socket, url: string): void {
  const parsed = new URL(url);
  const enter = { 'postgres:': toPostgres, 'postgresql:': toPostgres, 'mysql:': toMysql, 'redis:': toRedis }[
    parsed.protocol
  ];
  if (enter) enter(client, parsed).catch(() => reset(client));
  else forward(client, addressOf(parsed));
}
