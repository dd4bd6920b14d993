import { once } from 'node:events';
import { connect } from 'node:net';
import { addressOf } from '../../network/address.js';
import { splitter } from '../protocol.js';
import { stringsIn, valueEnd } from '../redis.js';

export interface KeyEvent {
  db: number;
  key: Buffer;
  /** Such as `lpush`, `new` or `expired`. */
  name: string;
}

/** A command that Redis has run, with the keyspace events since the one before. A write that changed nothing has none. */
export interface Monitored {
  db: number;
  /** Absent for a command of a script's. */
  port?: number;
  verb: string;
  words: Buffer[];
  events: KeyEvent[];
}

const ALL_EVENTS = 'CONFIG SET notify-keyspace-events KEAn';
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', a: '\x07', b: '\b' };

function unquote(quoted: string): Buffer {
  const text = quoted.replace(/\\(?:x(..)|(.))/g, (_, hex: string | undefined, letter: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : (ESCAPES[letter] ?? letter),
  );
  return Buffer.from(text, 'latin1');
}

export interface Monitor {
  /** Calls back once all earlier commands have been heard, and before any later one is. */
  catchUp(then: () => void): void;
  close(): void;
}

/** One connection has both MONITOR and the keyspace events, so they come in one order. Gives nothing before Redis 7. */
export async function openMonitor(
  url: URL,
  hear: (command: Monitored) => void,
  fail: (error: unknown) => void,
): Promise<Monitor | undefined> {
  const socket = connect({ ...addressOf(url), noDelay: true });
  await once(socket, 'connect');
  const received = splitter(valueEnd);
  const due: ((ok: boolean) => void)[] = [];
  const events: KeyEvent[] = [];

  function read(message: Buffer): void {
    const text = message.toString('latin1');
    const [, db, client] = /^\+\d+\.\d+ \[(\d+) (\S+)\]/.exec(text) ?? [];
    if (client) {
      const words = [...text.matchAll(/"([^"\\]*(?:\\.[^"\\]*)*)"/g)].map(([, word]) => unquote(word!));
      const port = client === 'lua' ? undefined : Number(client.split(':').at(-1));
      return hear({
        db: Number(db),
        port,
        verb: String(words[0]).toLowerCase(),
        words,
        events: events.splice(0),
      });
    }
    if (!text.startsWith('>4')) return due.shift()?.(!text.startsWith('-'));
    const [, , channel, key] = stringsIn(message);
    const [, eventDb, name] = /@(\d+)__:(.*)/.exec(String(channel))!;
    events.push({ db: Number(eventDb), key: key!, name: name! });
  }

  const broken = (): void => fail(new Error("The feed of Redis's changes broke off"));
  socket.on('data', (bytes: Buffer) => received(bytes).forEach(read));
  socket.on('error', () => {}).on('close', broken);
  const close = (): void => void socket.off('close', broken).destroy();
  function send(line: string, then: (ok: boolean) => void): void {
    due.push(then);
    socket.write(`${line}\r\n`);
  }

  for (const line of [
    `HELLO 3 AUTH default ${url.password}`,
    'CONFIG SET client-output-buffer-limit "pubsub 0 0 0"',
    ALL_EVENTS,
    'PSUBSCRIBE __keyevent@*',
    'MONITOR',
  ])
    if (!(await new Promise((resolve) => send(line, resolve)))) return void close();
  // The events are asked for again each time, as the project may have asked for fewer.
  return { catchUp: (then) => send(ALL_EVENTS, then), close };
}
