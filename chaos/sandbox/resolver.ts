import type { RemoteInfo, Socket } from 'node:dgram';
import { hostname } from 'node:os';
import dns from 'dns-packet';
import { succeeds } from '../core/wait.js';

/** What a sandbox has in place of the machine's own files, so that each name is asked of its resolver. */
export const RESOLVER_FILES = {
  'resolv.conf': 'nameserver 127.0.0.1\n',
  hosts: `127.0.0.1 localhost ${hostname()}\n::1 localhost\n`,
};

const LOCAL = /(^|\.)localhost$/i;

/** Gives each name an address of its own on loopback, so that a connection shows which name it was meant for. */
export class Resolver {
  private readonly addresses = new Map<string, string>();
  private readonly names = new Map<string, string>();

  nameOf(address: string): string {
    return this.names.get(address.replace(/^::ffff:/, '')) ?? 'localhost';
  }

  /** The answer waits for `prepare`, which hears of each name but localhost. */
  serve(socket: Socket, prepare: (name: string) => Promise<unknown>): void {
    const respond = async (bytes: Buffer, { port, address }: RemoteInfo): Promise<void> => {
      const query = dns.decode(bytes);
      for (const { name, type } of query.questions ?? [])
        if (type === 'A' && !LOCAL.test(name)) await prepare(name.toLowerCase());
      socket.send(this.answer(query), port, address);
    };
    // What is no query gets no answer from a real server either.
    socket.on('error', () => {}).on('message', (bytes, from) => void succeeds(respond(bytes, from)));
  }

  private answer({ id, questions = [] }: dns.Packet): Buffer {
    const answers = questions.flatMap(({ name, type }): dns.Answer[] =>
      type === 'A' ? [{ name, type, ttl: 0, data: this.addressOf(name.toLowerCase()) }] : [],
    );
    const flags = dns.AUTHORITATIVE_ANSWER | dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE;
    return dns.encode({ id, type: 'response', flags, questions, answers });
  }

  private addressOf(name: string): string {
    if (LOCAL.test(name)) return '127.0.0.1';
    const count = this.addresses.size + 1;
    const address =
      this.addresses.get(name) ?? `127.${64 + (count >> 16)}.${(count >> 8) & 255}.${count & 255}`;
    this.addresses.set(name, address);
    this.names.set(address, name);
    return address;
  }
}
