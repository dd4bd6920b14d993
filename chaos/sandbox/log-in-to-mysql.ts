import { hash, publicEncrypt } from 'node:crypto';
import { connect, type Socket } from 'node:net';
import { addressOf } from '../network/address.js';
import { CAN, Fields, HEADER, OK, readGreeting } from '../network/mysql-packets.js';
import { splice } from './splice.js';
import { take } from './take.js';

const PLUGIN = 'caching_sha2_password';
const [MORE_DATA, SEND_KEY, NEEDS_PASSWORD] = [0x01, 0x02, 0x04];
const USE_DATABASE = 0x02;
/** A client's capabilities, its largest packet, its charset, and zeros. */
const SETTINGS_SIZE = 32;

async function receive(socket: Socket): Promise<Buffer> {
  const header = await take(socket, HEADER);
  return Buffer.concat([header, await take(socket, header.readUIntLE(0, 3))]);
}

function send(socket: Socket, sequence: number, ...parts: (Buffer | string | number[])[]): void {
  const packet = Buffer.concat([Buffer.alloc(HEADER, sequence), ...parts.map((part) => Buffer.from(part))]);
  packet.writeUIntLE(packet.length - HEADER, 0, 3);
  socket.write(packet);
}

const sha256 = (...parts: Buffer[]): Buffer => hash('sha256', Buffer.concat(parts), 'buffer');
const xor = (bytes: Buffer, mask: Buffer): Buffer =>
  Buffer.from(bytes.map((byte, at) => byte ^ mask[at % mask.length]!));

/** Resolves to the server's last word. `settings` are the client's own, since the session becomes that client's. */
async function logIn(server: Socket, url: URL, nonce: Buffer, settings: Buffer): Promise<Buffer> {
  const password = Buffer.from(url.password);
  const proof = xor(sha256(password), sha256(sha256(sha256(password)), nonce));
  settings.writeInt32LE(
    (settings.readInt32LE() | CAN.connectWithDatabase | CAN.pluginAuth) & ~(CAN.connectAttributes | CAN.zstd),
  );
  send(
    server,
    1,
    settings,
    `${url.username}\0`,
    [proof.length],
    proof,
    `${url.pathname.slice(1)}\0${PLUGIN}\0`,
  );
  const reply = await receive(server);
  if (reply[HEADER] !== MORE_DATA) return reply;
  // The server can check that proof only while it has the password in its cache.
  if (reply[HEADER + 1] === NEEDS_PASSWORD) {
    send(server, 3, [SEND_KEY]);
    const key = (await receive(server)).subarray(HEADER + 1);
    send(server, 5, publicEncrypt(key, xor(Buffer.from(`${url.password}\0`), nonce)));
  }
  return receive(server);
}

/** The client gets the database that it asks for if the project's migrations have made one of that name. */
export async function toMysql(client: Socket, url: URL): Promise<void> {
  const server = connect(addressOf(url)).on('error', () => client.destroy());
  client.once('close', () => server.destroySoon());
  const greeting = await receive(server);
  client.write(greeting);

  const asked = new Fields((await receive(client)).subarray(HEADER));
  const settings = asked.bytes(SETTINGS_SIZE);
  const [capabilities] = [settings.readInt32LE(), asked.text(), asked.bytes(asked.count())];
  const database = capabilities & CAN.connectWithDatabase ? asked.text() : '';

  const welcome = (await logIn(server, url, readGreeting(greeting).nonce, settings)).subarray(HEADER);
  if (database && welcome[0] === OK) {
    send(server, 0, [USE_DATABASE], database);
    await receive(server);
  }
  send(client, 2, welcome);
  splice(client, server);
}
